package record

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// AnswersFile holds a second reader's [Answers]. They are given after the record is sealed, so its digests do not
// cover this file. It has a checksum of its own, and names the record that it belongs to.
const AnswersFile = "reader.json"

const (
	answersVersion = 1
	maxAnswersSize = 16 << 20
)

// Answers is what one model said about the summaries of one record.
type Answers struct {
	// Record is the digest of the record.
	Record string `json:"record"`
	// Model is the model's name, as the user gave it.
	Model string   `json:"model"`
	List  []Answer `json:"answers"`
	// Failures says why some questions got no answer, the last time that the model was asked.
	Failures []string `json:"failures,omitempty"`
}

// A Question identifies one finding and one summary. It has none of a finding's wording or numbering, which may
// change between versions.
type Question struct {
	Rule    string `json:"rule"`
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	// Summary is the [SummaryDigest] of the summary.
	Summary string `json:"summary"`
}

// An Answer is a model's reply to a question. Whether it may be used is for judging to decide.
type Answer struct {
	Question
	Disclosure string `json:"disclosure"`
	Quote      string `json:"quote,omitempty"`
}

// storedAnswers is the content of [AnswersFile].
type storedAnswers struct {
	Version int `json:"version"`
	// Checksum is the SHA-256 of Reading without its white space, so it also covers fields that are added later.
	Checksum string          `json:"checksum"`
	Reading  json.RawMessage `json:"reading"`
}

// SummaryDigest returns the SHA-256 of a summary's text, in hex.
func SummaryDigest(summary string) string {
	return digestOf([]byte(summary))
}

// Encode returns the content of [AnswersFile].
func (a Answers) Encode() []byte {
	// Neither call can fail, since there are only strings to encode.
	reading, _ := json.Marshal(a)
	stored := storedAnswers{Version: answersVersion, Checksum: digestOf(reading), Reading: reading}
	data, _ := json.MarshalIndent(stored, "", "  ")
	return append(data, '\n')
}

// ReadAnswersFile returns the content of a session's [AnswersFile], or nil if it has none.
func ReadAnswersFile(folder fs.FS) ([]byte, error) {
	info, err := fs.Stat(folder, AnswersFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxAnswersSize {
		return nil, fmt.Errorf("%s is not a readable file of up to %d MiB", AnswersFile, maxAnswersSize>>20)
	}

	file, err := folder.Open(AnswersFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxAnswersSize))
}

// DecodeAnswers parses the content of an [AnswersFile], and returns its checksum too. It fails if the content is not
// as it was written, or is about a record other than the one with the given digest.
func DecodeAnswers(data []byte, recordDigest string) (answers Answers, checksum string, err error) {
	edited := fmt.Errorf("%s is not as it was written", AnswersFile)

	var stored storedAnswers
	if json.Unmarshal(data, &stored) != nil {
		return Answers{}, "", edited
	}
	if stored.Version > answersVersion {
		return Answers{}, "", fmt.Errorf("%s is from a newer telltale", AnswersFile)
	}

	var reading bytes.Buffer
	if json.Compact(&reading, stored.Reading) != nil || digestOf(reading.Bytes()) != stored.Checksum {
		return Answers{}, "", edited
	}
	if json.Unmarshal(reading.Bytes(), &answers) != nil {
		return Answers{}, "", edited
	}
	if answers.Record != recordDigest {
		return Answers{}, "", fmt.Errorf("%s is about another record", AnswersFile)
	}
	return answers, stored.Checksum, nil
}
