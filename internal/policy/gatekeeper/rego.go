package gatekeeper

import (
	"fmt"

	regoschema "github.com/open-policy-agent/frameworks/constraint/pkg/client/drivers/rego/schema"
	"github.com/open-policy-agent/frameworks/constraint/pkg/core/templates"
	"github.com/open-policy-agent/frameworks/constraint/pkg/regorewriter"
	"github.com/open-policy-agent/opa/v1/ast"
)

var violationRef = ast.MustParseRef("data.template.violation")

// compileRego follows parseConstraintTemplateTarget of the framework's Rego driver, which keeps its compiler to
// itself. The driver has already accepted the code.
func compileRego(code templates.Code) (*ast.Compiler, error) {
	source, err := regoschema.GetSource(code)
	if err != nil {
		return nil, err
	}
	rewriter, err := regorewriter.New(regorewriter.NewPackagePrefixer("libs"), []string{"data.lib"}, []string{"data.inventory"})
	if err != nil {
		return nil, err
	}
	options := ast.ParserOptions{RegoVersion: ast.RegoV0}
	if source.Version == "v1" {
		options.RegoVersion = ast.RegoV1
	}
	for i, text := range append([]string{source.Rego}, source.Libs...) {
		name := fmt.Sprint("module", i)
		module, err := ast.ParseModuleWithOpts(name, text, options)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			module.Package.Path = violationRef[:2].Copy()
			rewriter.AddEntryPointModule(name, module)
		} else if err := rewriter.AddLib(name, module); err != nil {
			return nil, err
		}
	}
	rewritten, err := rewriter.Rewrite()
	if err != nil {
		return nil, err
	}
	modules := map[string]*ast.Module{}
	for i, module := range append(rewritten.EntryPoints, rewritten.Libs...) {
		modules[fmt.Sprint("module", i)] = module.Module
	}
	compiler := ast.NewCompiler()
	if compiler.Compile(modules); compiler.Failed() {
		return nil, compiler.Errors
	}
	return compiler, nil
}
