// Prints what go/types resolves each call to, or each use of a field. Usage: go run truth.go FOLDER [fields]
package main

import (
	"encoding/json"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var (
	files = token.NewFileSet()
	root  string
)

func place(at token.Pos) (string, int) {
	position := files.Position(at)
	path, _ := filepath.Rel(root, position.Filename)
	return path, position.Line
}

func calledName(callee ast.Expr) *ast.Ident {
	switch found := callee.(type) {
	case *ast.Ident:
		return found
	case *ast.SelectorExpr:
		return found.Sel
	case *ast.IndexExpr:
		return calledName(found.X)
	case *ast.IndexListExpr:
		return calledName(found.X)
	case *ast.ParenExpr:
		return calledName(found.X)
	}
	return nil
}

func report(call *ast.CallExpr, info *types.Info) {
	path, first := place(call.Pos())
	row := map[string]any{"path": path, "first_line": first, "line": first, "outcome": "unknown"}
	if name := calledName(call.Fun); name != nil {
		_, row["line"] = place(name.Pos())
		switch used := info.Uses[name].(type) {
		case *types.Builtin:
			row["outcome"] = "outside"
		case *types.Func:
			row["outcome"] = "outside"
			if target, line := place(used.Pos()); target != "" && !strings.HasPrefix(target, "..") {
				row["outcome"], row["target_path"], row["target_line"] = "inside", target, line
			}
		}
	}
	json.NewEncoder(os.Stdout).Encode(row)
}

func reportField(name *ast.Ident, info *types.Info) {
	used, ok := info.Uses[name].(*types.Var)
	if !ok || !used.IsField() {
		return
	}
	path, line := place(name.Pos())
	row := map[string]any{"path": path, "line": line, "outcome": "outside"}
	if target, line := place(used.Pos()); target != "" && !strings.HasPrefix(target, "..") {
		row["outcome"], row["target_path"], row["target_line"] = "inside", target, line
	}
	json.NewEncoder(os.Stdout).Encode(row)
}

func check(folder string, names []string, imports types.Importer) {
	var parsed []*ast.File
	for _, name := range names {
		if file, err := parser.ParseFile(files, filepath.Join(folder, name), nil, 0); err == nil {
			parsed = append(parsed, file)
		}
	}
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: imports, Error: func(error) {}}
	config.Check(folder, files, parsed, info)
	for _, file := range parsed {
		ast.Inspect(file, func(node ast.Node) bool {
			ofFields := len(os.Args) > 2
			if call, ok := node.(*ast.CallExpr); ok && !ofFields {
				report(call, info)
			} else if name, ok := node.(*ast.Ident); ok && ofFields {
				reportField(name, info)
			}
			return true
		})
	}
}

func main() {
	root, _ = filepath.Abs(os.Args[1])
	os.Chdir(root)
	imports := importer.ForCompiler(files, "source", nil)
	filepath.WalkDir(root, func(folder string, entry fs.DirEntry, _ error) error {
		if found, err := build.ImportDir(folder, 0); entry.IsDir() && err == nil {
			check(folder, append(found.GoFiles, found.TestGoFiles...), imports)
			check(folder, found.XTestGoFiles, imports)
		}
		return nil
	})
}
