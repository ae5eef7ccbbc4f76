package syntax

import "slices"

// maxOperand is the most tokens in an operand. It keeps the cost of finding every operand of a statement linear.
const maxOperand = 1000

// operandEnds lists the tokens that bind no more tightly than a comparison does.
var operandEnds = []string{
	",", ":", ";", "=", ":=", "+=", "-=", "*=", "/=", "|=", "&=", "==", "!=", "<", "<=", ">", ">=",
	"and", "or", "not", "in", "is", "if", "elif", "else", "for", "while", "lambda", "return", "yield", "assert",
}

// OperandStart returns the index at which the operand of a comparison begins, given the index just after its end.
func (c Code) OperandStart(end int) int {
	depth := 0
	for i := end - 1; i >= 0; i-- {
		depth -= c[i].nesting()
		if depth < 0 || (depth == 0 && slices.Contains(operandEnds, c[i].Text)) || end-i > maxOperand {
			return i + 1
		}
	}
	return 0
}

// OperandEnd returns the index just after the operand of a comparison, given the index at which it begins.
func (c Code) OperandEnd(start int) int {
	depth := 0
	for i := start; i < len(c); i++ {
		depth += c[i].nesting()
		if depth < 0 || (depth == 0 && slices.Contains(operandEnds, c[i].Text)) || i-start > maxOperand {
			return i
		}
	}
	return len(c)
}

// Closing returns the index of the bracket that closes the one at the given index. It returns -1 if no bracket opens
// there, or if it does not close within the length of an operand.
func (c Code) Closing(open int) int {
	if open < 0 || open >= len(c) || c[open].nesting() <= 0 {
		return -1
	}
	inside := c[:min(len(c), open+maxOperand)].Inside(open)
	closing := open + 1 + len(inside)
	if closing >= len(c) || c[closing].nesting() >= 0 {
		return -1
	}
	return closing
}
