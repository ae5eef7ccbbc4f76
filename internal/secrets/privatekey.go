package secrets

import (
	"bytes"
	"strings"
)

const (
	// keyLabel ends the first and the last line of a private key in PEM, but for a closing mark.
	keyLabel = "PRIVATE KEY"
	// puttyLabel stands before the private half of a key of PuTTY's.
	puttyLabel = "Private-Lines:"
	// opensshStart begins every OpenSSH key, and is all of the first line of most.
	opensshStart = "b3BlbnNzaC1rZXktdjE"
	// shortestKeyLine is the least base64 that is taken for a line of a key, and shortestFirstLine for the start of one.
	shortestKeyLine   = 16
	shortestFirstLine = 24
	// maxKeyHeaders is how many lines of something else may stand between a label and the key.
	maxKeyHeaders = 5
)

// HasPrivateKey reports whether a file holds a private key as text.
func HasPrivateKey(data []byte) bool {
	return bytes.Contains(data, []byte(keyLabel+"-----")) || bytes.Contains(data, []byte(puttyLabel))
}

// IsInPublicBlock reports whether an offset of a text lies in a certificate or a public key, in PEM or as SSH writes one.
func IsInPublicBlock(text string, at int) bool {
	const longestBlock = 8 << 10
	before := text[max(at-longestBlock, 0):at]
	line := text[max(at-longestBlock, 0)+strings.LastIndexByte(before, '\n')+1 : min(at+len("AAAA"), len(text))]
	algorithm, _, isKey := strings.Cut(line, " AAAA")
	if isKey && (strings.Contains(algorithm, "ssh") || strings.Contains(algorithm, "ecdsa")) {
		return true
	}
	start := strings.LastIndex(before, "-----BEGIN ")
	if start < 0 {
		return false
	}
	block := before[start:]
	return !strings.Contains(block, keyLabel) && !strings.Contains(block, "-----END ")
}

// readPrivateKeys adds each line of each private key. A line may have anything around its base64, such as a diff's
// sign, a line number or quotes. A key whose first or last line is not in the text is found from the other.
func (f *finder) readPrivateKeys() {
	for _, label := range []string{keyLabel, puttyLabel} {
		done := 0
		for {
			found := strings.Index(f.text[done:], label)
			if found < 0 {
				break
			}
			start := done + found
			if f.isKeyEnd(start) {
				f.readKeyUpward(done, start)
				done = start + len(label)
			} else {
				done = f.readKeyDownward(start+len(label), label == puttyLabel)
			}
		}
	}
}

// isKeyEnd reports whether the label at start is in the line that closes a key.
func (f *finder) isKeyEnd(start int) bool {
	const longestAlgorithm = len("-END SSH2 ENCRYPTED ")
	before := f.text[max(start-longestAlgorithm, 0):start]
	return strings.Contains(before, "-END ")
}

// readKeyDownward adds the lines of the key whose label ends at start, and returns where the key ends.
func (f *finder) readKeyDownward(start int, isPutty bool) int {
	rest := strings.TrimPrefix(f.text[start:], " BLOCK")
	if !isPutty && !strings.HasPrefix(rest, "----") {
		return start
	}
	end := start
	inBody := false
	headers := 0
	for at := start; at < len(f.text); {
		lineEnd, isLast := f.keyLineEnd(at)
		found := f.addKeyLine(at, lineEnd, inBody)
		if found {
			inBody = true
			end = lineEnd
		} else {
			headers++
		}
		if isLast || (inBody && !found) || headers > maxKeyHeaders {
			break
		}
		at = lineEnd + 1
	}
	return end
}

// keyLineEnd returns where the line at start ends, or where the next label begins if that comes first.
func (f *finder) keyLineEnd(start int) (end int, atLabel bool) {
	const longestKey = 16 << 10
	line := f.text[start:min(start+longestKey, len(f.text))]
	line, _, _ = strings.Cut(line, keyLabel)
	if end := strings.IndexByte(line, '\n'); end >= 0 {
		return start + end, false
	}
	return start + len(line), true
}

// readKeyUpward adds the lines of base64 that stand above the closing label at end, but not before floor.
func (f *finder) readKeyUpward(floor, end int) {
	end = floor + strings.LastIndexByte(f.text[floor:end], '\n')
	for isLast := true; end > floor; isLast = false {
		start := floor + strings.LastIndexByte(f.text[floor:end], '\n') + 1
		if !f.addKeyLine(start, end, isLast) {
			return
		}
		end = start - 1
	}
}

// addKeyLine adds the base64 in text[start:end], and reports whether there is any. A key's last line may be short.
func (f *finder) addKeyLine(start, end int, mayBeLast bool) bool {
	line := f.text[:end]
	if strings.Contains(line[start:], "-Info:") { // the cipher and its salt
		return false
	}
	found := false
	for at := start; at < end; at++ {
		if !isBase64(line[at]) {
			continue
		}
		runStart := at
		at = skip(line, at, isBase64)
		if runStart > 0 && line[runStart-1] == '\\' { // the n of an escaped line end
			runStart++
		}
		runStart = skip(line[:at], runStart, func(b byte) bool { return b == '+' }) // a diff's sign, most likely
		run := line[runStart:at]
		isLastLine := mayBeLast && len(run) >= 4 && strings.HasSuffix(run, "=")
		isLongEnough := len(run) >= shortestFirstLine || (mayBeLast && len(run) >= shortestKeyLine)
		isKeyLine := isLongEnough && has(run, isUpper) && (isJumbled(run) || (len(run) >= 60 && wordShare(run) < wordyShare))
		if !isLastLine && !isKeyLine {
			continue
		}
		found = true
		if !strings.HasPrefix(run, opensshStart) || len(run) > 80 {
			f.addIssued(runStart, at).InKey = true
		}
	}
	return found
}

func isBase64(b byte) bool { return isAlphanumeric(b) || b == '+' || b == '/' || b == '=' }
