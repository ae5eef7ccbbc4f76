package egress

// NewSibling returns a proxy for another sandbox that trusts p's certificate. The two share nothing but their CA, and
// either may be closed first.
func (p *Proxy) NewSibling(config Config) (*Proxy, error) {
	sibling, err := New(config)
	if err != nil {
		return nil, err
	}
	sibling.authority = p.authority
	return sibling, nil
}
