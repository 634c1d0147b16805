package recipe

import (
	"go/token"
	"strings"

	"github.com/cclgen/cclgen/internal/compiler/diag"
	"github.com/cclgen/cclgen/internal/program"
)

const (
	maxExprTokens = 1024
	maxExprDepth  = 64
)

// ExprKind is the form of an Expr.
type ExprKind int

// The kinds of expression, with the meaning of Expr.Text.
const (
	Number   ExprKind = iota // the digits, with no sign
	Name                     // the name
	Operator                 // the symbol; it has one or two Args
	Call                     // the function's name
)

// Expr is an expression as written, less its parentheses and unary plus signs.
type Expr struct {
	Kind ExprKind
	Text string
	Args []*Expr
	Pos  program.Pos // of the number, name or symbol
}

// ParseExpr parses a scalar. It returns nil once it has reported an error. go/parser would refuse
// Go's keywords as names, so only Go's scanner and operator precedence are used.
func ParseExpr(node *Node, report *diag.Reporter) *Expr {
	words := scan(node, report)
	if words == nil {
		return nil
	}
	p := exprParser{text: node.Text, words: words, report: report}
	e := p.binary(token.LowestPrec + 1)
	if e != nil && p.words[0].kind != token.EOF {
		return p.unexpected("an operator")
	}
	return e
}

type exprParser struct {
	text   string
	words  []word // what is left, ending in EOF
	depth  int
	report *diag.Reporter
}

func (p *exprParser) next() word {
	w := p.words[0]
	p.words = p.words[1:]
	return w
}

func (p *exprParser) accept(kind token.Token) bool {
	if p.words[0].kind != kind {
		return false
	}
	p.next()
	return true
}

func (p *exprParser) unexpected(want string) *Expr {
	if w := p.words[0]; w.kind == token.EOF {
		p.report.Errorf(w.pos, "the expression ends too early").Fix("add %s", want)
	} else if w.text == "if" {
		p.report.Errorf(w.pos, `"if" cannot be used in an expression`).Fix("for a if c else b, write where(c, a, b)")
	} else {
		p.report.Errorf(w.pos, "unexpected %q in the expression", w.text).Fix("%s belongs here", want)
	}
	return nil
}

func (p *exprParser) binary(precedence int) *Expr {
	first := p.words[0]
	left := p.unary()
	for left != nil && p.words[0].kind.Precedence() >= precedence {
		op := p.next()
		second := p.words[0]
		right := p.binary(op.kind.Precedence() + 1)
		if right == nil {
			return nil
		}
		if isComparison(op) && isComparison(p.words[0]) {
			return p.refuseChain(first, second)
		}
		left = &Expr{Kind: Operator, Text: op.text, Args: []*Expr{left, right}, Pos: op.pos}
	}
	return left
}

func isComparison(w word) bool { return w.kind.Precedence() == token.LSS.Precedence() }

// refuseChain reports a < b < c, which would compare c with 1 or 0. The next word is its second
// operator, and first and middle are where a and b start.
func (p *exprParser) refuseChain(first, middle word) *Expr {
	op := p.next()
	if p.binary(op.kind.Precedence()+1) == nil {
		return nil
	}
	between := func(from, to word) string { return strings.Join(strings.Fields(p.text[from.offset:to.offset]), " ") }
	p.report.Errorf(op.pos, "comparisons cannot be chained").
		Fix("write %s && %s; to compare the first one's 1 or 0, put it in parentheses", between(first, op), between(middle, p.words[0]))
	return nil
}

func (p *exprParser) unary() *Expr {
	w := p.words[0]
	p.depth++
	defer func() { p.depth-- }()
	switch {
	case p.depth > maxExprDepth:
		p.report.Errorf(w.pos, "the expression is nested more than %d deep", maxExprDepth).Fix("divide it into several steps")
		return nil
	case p.accept(token.ADD):
		return p.unary()
	case p.accept(token.SUB), p.accept(token.NOT):
		if arg := p.unary(); arg != nil {
			return &Expr{Kind: Operator, Text: w.text, Args: []*Expr{arg}, Pos: w.pos}
		}
		return nil
	case p.accept(token.LPAREN):
		e := p.binary(token.LowestPrec + 1)
		if e != nil && !p.accept(token.RPAREN) {
			return p.unexpected("an operator or )")
		}
		return e
	case p.accept(token.INT), p.accept(token.FLOAT):
		return &Expr{Kind: Number, Text: w.text, Pos: w.pos}
	case p.accept(token.IDENT):
		if p.accept(token.LPAREN) {
			return p.call(w)
		}
		return &Expr{Kind: Name, Text: w.text, Pos: w.pos}
	}
	return p.unexpected("a name or a number")
}

func (p *exprParser) call(name word) *Expr {
	call := &Expr{Kind: Call, Text: name.text, Pos: name.pos}
	for !p.accept(token.RPAREN) {
		arg := p.binary(token.LowestPrec + 1)
		if arg == nil {
			return nil
		}
		call.Args = append(call.Args, arg)
		if !p.accept(token.COMMA) && p.words[0].kind != token.RPAREN {
			return p.unexpected("a comma or )")
		}
	}
	return call
}
