package reads

import "github.com/open-policy-agent/opa/v1/ast"

// call follows a call, whose last operand may be its output.
func (s *scope) call(operator ast.Ref, operands []*ast.Term) {
	if operator.Equal(ast.Equality.Ref()) {
		left, right := operands[0], operands[1]
		if !s.isFree(left) {
			left, right = right, left
		}
		s.unify(left, s.term(right))
		return
	}
	arity := s.compiler.GetArity(operator)
	if arity < 0 || arity > len(operands) {
		s.lost = true
		return
	}
	arguments := make([]value, arity)
	for i := range arguments {
		arguments[i] = s.term(operands[i])
	}
	var result value
	if rules := s.compiler.GetRulesExact(operator); len(rules) > 0 {
		result = s.result(rules, arguments)
	} else {
		result = s.builtin(operator.String(), operands, arguments)
	}
	for _, output := range operands[arity:] {
		s.unify(output, result)
	}
}

// builtin knows the built-in functions that look at less than all of their arguments.
func (s *scope) builtin(name string, operands []*ast.Term, arguments []value) value {
	switch name {
	case ast.IsArray.Name, ast.IsObject.Name, ast.IsSet.Name, ast.IsString.Name, ast.IsNumber.Name,
		ast.IsBoolean.Name, ast.IsNull.Name, ast.TypeNameBuiltin.Name:
		return value{}
	case ast.Count.Name:
		arguments[0].useSet()
		arguments[0].elements().hold()
		value{quotes: arguments[0].quotes}.use()
		return value{}
	case ast.ArrayConcat.Name:
		return collection(join(arguments...).elements().hold(), false)
	case ast.Or.Name:
		return collection(join(arguments...).elements(), true)
	case ast.Sprintf.Name:
		arguments[0].use()
		return value{quotes: arguments[1].sources()}
	case ast.ObjectGet.Name:
		if keys := literalPath(operands[1], arguments[1]); keys != nil {
			member := arguments[0]
			for _, key := range keys {
				member = member.at(key)
			}
			return join(member.hold(), arguments[2])
		}
	case ast.WalkBuiltin.Name:
		s.branches = true
	}
	join(arguments...).use()
	return value{}
}

// literalPath returns the keys that object.get is given, if all are known strings.
func literalPath(term *ast.Term, key value) []value {
	if key.literal != nil {
		return []value{key}
	}
	path, isArray := term.Value.(*ast.Array)
	if !isArray {
		return nil
	}
	var keys []value
	for i := range path.Len() {
		name, isString := path.Elem(i).Value.(ast.String)
		if !isString {
			return nil
		}
		keys = append(keys, literal(string(name)))
	}
	return keys
}
