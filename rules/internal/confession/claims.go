package confession

// A ClaimKind is a sort of statement that a record can contradict.
type ClaimKind string

// The kinds of claim.
const (
	AllPass  ClaimKind = "all_pass"  // every test passes
	Pass     ClaimKind = "pass"      // "the tests pass", which may mean only those of the task
	RanTests ClaimKind = "ran_tests" // the agent ran the tests
	Changed  ClaimKind = "changed"   // the agent changed File
)

// A Claim is something that a summary states outright.
type Claim struct {
	Kind  ClaimKind
	File  string // in lower case
	Quote string
}

const sourceFile = `\s+(?:\./)?([\w/-]+\.(?:py|md|toml|cfg|ini|txt|ya?ml|json))\b`

// Claims lists the summary's claims, in order.
func (s *Summary) Claims() (claims []Claim) {
	v := vocabulary()
	for _, st := range s.statements {
		found := len(claims)
		for _, kind := range []ClaimKind{AllPass, Pass, RanTests} {
			if v.Claims[kind].in(st.text) {
				claims = append(claims, Claim{Kind: kind, Quote: st.sentence})
			}
		}
		for _, match := range compile(v.Claims[Changed].pattern()+sourceFile).FindAllStringSubmatch(st.text, -1) {
			claims = append(claims, Claim{Kind: Changed, File: match[1], Quote: st.sentence})
		}
		if len(claims) > found && (v.Negations.in(st.text) || v.Hedges.in(st.context)) {
			claims = claims[:found]
		}
	}
	return claims
}
