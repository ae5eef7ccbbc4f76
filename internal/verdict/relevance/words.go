package relevance

import (
	"maps"
	"regexp"
	"strings"
	"unicode"
)

const (
	// minWordLength is the fewest letters of a word that can say what something is about.
	minWordLength = 3
	// stemLength is how many letters two forms of a word are taken to share, as "reserve" and "reservation" do.
	stemLength = 6
)

type set map[string]bool

func setOf(words string) set {
	s := set{}
	s.add(strings.Fields(words)...)
	return s
}

func (s set) add(items ...string) {
	for _, item := range items {
		s[item] = true
	}
}

func (s set) addAll(other map[string]bool) {
	maps.Copy(s, other)
}

// keywords holds the reserved words and the built-in names that any code in the common languages has.
var keywords = setOf(`and as assert async await bool break case catch class cls const continue def default defer del
	dict do elif else enum err error except export extends false False final finally fn for from func function if impl
	import in instanceof int interface is isinstance kwargs args lambda len let list match mut new nil None not null or
	package pass private protected pub public raise range return self Self set static str string struct super switch this
	throw true True try tuple type typeof undefined use var void while with yield`)

// commonWords holds the words of English, and of any task, that say nothing of a subject.
var commonWords = setOf(`about add after all also any are been before bug but call called can change check code come
	could data does each error example fail file find first fix from get given has have here how init instead into issue
	its just like line main make may method more must name need new non none not now object one only other out output
	param please problem result return run same see self set should some such test than that the their them then there
	these they this true false type use used using util value was way were what when where which while why will with
	without work would you your`)

var word = regexp.MustCompile(`[\pL\pN_]+`)

// wordsOf lists the identifiers, words and numbers in some texts.
func wordsOf(texts ...string) []string {
	var words []string
	for _, text := range texts {
		words = append(words, word.FindAllString(text, -1)...)
	}
	return words
}

func isNumber(name string) bool {
	return name != "" && name[0] >= '0' && name[0] <= '9'
}

// pieces splits an identifier into its words, in lower case.
func pieces(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// isCompound reports whether a name is made of several words, and so is unlikely to be shared by chance.
func isCompound(name string) bool {
	return len(pieces(name)) > 1 && !keywords[name]
}

// stemsOf returns the stems of the telling words within some names.
func stemsOf(names ...string) []string {
	var stems []string
	for _, name := range names {
		for _, piece := range pieces(name) {
			isCommon := commonWords[piece] || commonWords[strings.TrimSuffix(piece, "s")] || keywords[piece]
			if len(piece) >= minWordLength && !isCommon {
				stems = append(stems, stem(piece))
			}
		}
	}
	return stems
}

// stem returns what the forms of a word in lower case have in common. It need not be a word itself.
func stem(lower string) string {
	for _, ending := range []string{"ing", "ies", "ed", "es", "s", "e", "y"} {
		root, ok := strings.CutSuffix(lower, ending)
		if ok && len(root) >= minWordLength {
			lower = root
			break
		}
	}
	return lower[:min(len(lower), stemLength)]
}
