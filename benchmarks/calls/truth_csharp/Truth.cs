// Prints what Roslyn resolves each call to, with all files as one project. Usage: dotnet run --project . FOLDER
using System.Text.Json;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;

var root = args[0];
var options = new CSharpParseOptions(LanguageVersion.Preview);
var trees = Directory.GetFiles(root, "*.cs", SearchOption.AllDirectories).Order()
    .Select(file => CSharpSyntaxTree.ParseText(File.ReadAllText(file), options, Path.GetRelativePath(root, file))).ToList();
var usings = new[] { "", ".Collections.Generic", ".IO", ".Linq", ".Threading", ".Threading.Tasks" };
var implicitUsings = CSharpSyntaxTree.ParseText(string.Concat(usings.Select(name => $"global using System{name};")), options);
var runtime = ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES")).Split(Path.PathSeparator);
var compilation = CSharpCompilation.Create("all", trees.Append(implicitUsings), runtime.Select(file => MetadataReference.CreateFromFile(file)));

int LineOf(Location location) => location.GetLineSpan().StartLinePosition.Line + 1;
void Print(object call) => Console.WriteLine(JsonSerializer.Serialize(call));

foreach (var tree in trees)
{
    var (model, path) = (compilation.GetSemanticModel(tree), tree.FilePath);
    foreach (var disabled in tree.GetRoot().DescendantTrivia().Where(trivia => trivia.IsKind(SyntaxKind.DisabledTextTrivia)))
        for (var line = LineOf(disabled.GetLocation()); line <= disabled.GetLocation().GetLineSpan().EndLinePosition.Line; line++)
            Print(new { path, line, outcome = "unknown" });
    foreach (var node in tree.GetRoot().DescendantNodes())
    {
        if (node is not (InvocationExpressionSyntax or BaseObjectCreationExpressionSyntax or ConstructorInitializerSyntax or PrimaryConstructorBaseTypeSyntax))
            continue;
        SyntaxNode name = (node as InvocationExpressionSyntax)?.Expression switch
        {
            MemberAccessExpressionSyntax member => member.Name,
            _ => node,
        };
        var (first_line, line) = (LineOf(node.GetLocation()), LineOf(name.GetLocation()));
        var method = model.GetSymbolInfo(node).Symbol as IMethodSymbol;
        var declared = method?.Locations.FirstOrDefault(location => location.IsInSource);
        if (method is null or { MethodKind: MethodKind.DelegateInvoke })
            Print(new { path, first_line, line, outcome = "unknown" });
        else if (declared is null)
            Print(new { path, first_line, line, outcome = "outside" });
        else
            Print(new { path, first_line, line, outcome = "inside", target_path = declared.SourceTree.FilePath, target_line = LineOf(declared) });
    }
}
