// Prints what javac resolves each call to, or each use of a field. Usage: java Truth.java FOLDER [fields]
import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.nio.file.*;
import java.util.*;
import javax.lang.model.element.*;
import javax.tools.*;

public class Truth {
  static Path root;
  static Trees trees;

  public static void main(String[] arguments) throws Exception {
    root = Path.of(arguments[0]).toAbsolutePath();
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    StandardJavaFileManager files = compiler.getStandardFileManager(null, null, null);
    List<Path> sources = Files.walk(root).filter(path -> path.toString().matches(".*/[A-Z]\\w*\\.java")).toList();
    // Libraries are absent, so the compiler must go on after errors.
    List<String> options = List.of("-proc:none", "-XDshould-stop.ifError=FLOW");
    JavacTask task =
        (JavacTask) compiler.getTask(null, files, error -> {}, options, null, files.getJavaFileObjectsFromPaths(sources));
    trees = Trees.instance(task);
    Iterable<? extends CompilationUnitTree> units = task.parse();
    task.analyze();
    for (CompilationUnitTree unit : units) (arguments.length > 1 ? new Fields() : new Calls()).scan(unit, null);
  }

  static String pathOf(CompilationUnitTree unit) {
    return root.relativize(Path.of(unit.getSourceFile().toUri())).toString();
  }

  static long start(CompilationUnitTree unit, Tree tree) {
    return unit.getLineMap().getLineNumber(trees.getSourcePositions().getStartPosition(unit, tree));
  }

  static class Fields extends TreePathScanner<Void, Void> {
    @Override
    public Void visitIdentifier(IdentifierTree name, Void none) {
      report(name);
      return null;
    }

    @Override
    public Void visitMemberSelect(MemberSelectTree member, Void none) {
      report(member);
      return super.visitMemberSelect(member, none);
    }

    @Override
    public Void visitImport(ImportTree written, Void none) {
      return null;
    }

    void report(Tree use) {
      CompilationUnitTree unit = getCurrentPath().getCompilationUnit();
      Element used = trees.getElement(getCurrentPath());
      long end = trees.getSourcePositions().getEndPosition(unit, use);
      TreePath declared = used != null && used.getKind().isField() ? trees.getPath(used) : null;
      if (end < 0 || declared == null) return;
      CompilationUnitTree home = declared.getCompilationUnit();
      System.out.printf(
          "{\"path\": \"%s\", \"line\": %d, \"outcome\": \"inside\", \"target_path\": \"%s\", \"target_line\": %d}%n",
          pathOf(unit), unit.getLineMap().getLineNumber(end), pathOf(home), start(home, declared.getLeaf()));
    }
  }

  static class Calls extends TreePathScanner<Void, Void> {
    @Override
    public Void visitMethodInvocation(MethodInvocationTree call, Void none) {
      report(call, call.getMethodSelect());
      return super.visitMethodInvocation(call, none);
    }

    @Override
    public Void visitNewClass(NewClassTree call, Void none) {
      report(call, call.getIdentifier());
      return super.visitNewClass(call, none);
    }

    void report(Tree call, Tree callee) {
      CompilationUnitTree unit = getCurrentPath().getCompilationUnit();
      if (trees.getSourcePositions().getEndPosition(unit, call) < 0) return; // The compiler added it.
      long end = trees.getSourcePositions().getEndPosition(unit, callee);
      long first = start(unit, call), line = end < 0 ? first : unit.getLineMap().getLineNumber(end);
      System.out.printf("{\"path\": \"%s\", \"first_line\": %d, \"line\": %d, %s}%n", pathOf(unit), first, line, target());
    }

    String target() {
      Element used = trees.getElement(getCurrentPath());
      if (!(used instanceof ExecutableElement)) return "\"outcome\": \"unknown\"";
      TreePath declared = trees.getPath(used);
      if (declared == null) return "\"outcome\": \"outside\"";
      CompilationUnitTree unit = declared.getCompilationUnit();
      MethodTree method = (MethodTree) declared.getLeaf();
      if (trees.getSourcePositions().getEndPosition(unit, method) < 0) return "\"outcome\": \"unknown\"";
      Tree anchor = method.getBody() != null ? method.getBody() : method.getReturnType();
      return "\"outcome\": \"inside\", \"target_path\": \"%s\", \"target_line\": %d".formatted(pathOf(unit), start(unit, anchor));
    }
  }
}
