package recipe

import (
	"go/token"

	"github.com/cclgen/cclgen/internal/diag"
	"github.com/cclgen/cclgen/runtime/program"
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
	p := exprParser{words: words, report: report}
	e := p.binary(token.LowestPrec + 1)
	if e != nil && p.words[0].kind != token.EOF {
		return p.unexpected("an operator")
	}
	return e
}

type exprParser struct {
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
	} else {
		p.report.Errorf(w.pos, "unexpected %q in the expression", w.text).Fix("%s belongs here", want)
	}
	return nil
}

func (p *exprParser) binary(precedence int) *Expr {
	left := p.unary()
	for left != nil && p.words[0].kind.Precedence() >= precedence {
		op := p.next()
		right := p.binary(op.kind.Precedence() + 1)
		if right == nil {
			return nil
		}
		left = &Expr{Kind: Operator, Text: op.text, Args: []*Expr{left, right}, Pos: op.pos}
	}
	return left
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
