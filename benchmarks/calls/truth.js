// Prints what the TypeScript compiler resolves each call to, or each use of a field.
// Usage: node truth.js FOLDER [fields]
const path = require("path");
const ts = require("typescript");

const root = path.resolve(process.argv[2]);
const configFile = ts.findConfigFile(root, ts.sys.fileExists);
const config = ts.getParsedCommandLineOfConfigFile(configFile, {}, { ...ts.sys, onUnRecoverableConfigFileDiagnostic() {} });
const files = ts.sys.readDirectory(root, [".ts", ".tsx"], ["**/node_modules"]);
const program = ts.createProgram(files, config.options);
const checker = program.getTypeChecker();

const lineOf = (node) => node.getSourceFile().getLineAndCharacterOfPosition(node.getStart()).line + 1;
const pathOf = (node) => path.relative(root, node.getSourceFile().fileName);

// The named declaration that a function belongs to, if it has one.
function named(declaration) {
  if (ts.isConstructorDeclaration(declaration)) return declaration;
  if (ts.isArrowFunction(declaration) || ts.isFunctionExpression(declaration)) {
    return declaration.parent.initializer === declaration && declaration.parent.name ? declaration.parent : undefined;
  }
  const hasName = ts.isFunctionDeclaration(declaration) || ts.isMethodDeclaration(declaration) || ts.isMethodSignature(declaration);
  return hasName ? declaration : undefined;
}

function target(call) {
  const declaration = checker.getResolvedSignature(call)?.declaration;
  if (!declaration?.getSourceFile()) return { outcome: "unknown" };
  if (!files.includes(declaration.getSourceFile().fileName)) return { outcome: "outside" };
  let found = named(declaration);
  if (!found) return { outcome: "unknown" };
  // An overload's signature stands for the body that follows it.
  const siblings = found.symbol?.declarations ?? [];
  found = found.body ? found : siblings.find((other) => other.body) ?? found;
  return { outcome: "inside", target_path: pathOf(found), target_line: lineOf(found.name ?? found) };
}

function visit(node) {
  const isTag = ts.isJsxOpeningLikeElement(node);
  if (ts.isCallExpression(node) || ts.isNewExpression(node) || ts.isTaggedTemplateExpression(node) || isTag) {
    const callee = node.expression ?? node.tagName ?? node.tag;
    const site = { path: pathOf(node), first_line: lineOf(node), line: lineOf(callee.name ?? callee) };
    console.log(JSON.stringify({ ...site, ...target(node) }));
  }
  ts.forEachChild(node, visit);
}

// The type that has the member which an access, a pattern, a literal's key or an attribute names.
function ownerOf(node) {
  if (ts.isPropertyAccessExpression(node)) return checker.getTypeAtLocation(node.expression);
  if (ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent) && !node.dotDotDotToken) {
    return checker.getTypeAtLocation(node.parent);
  }
  const isKey = ts.isObjectLiteralExpression(node.parent ?? node) || ts.isJsxAttribute(node);
  return isKey && node.name ? checker.getContextualType(node.parent) : undefined;
}

function isField(declaration) {
  if (ts.isPropertyDeclaration(declaration)) return !ts.isFunctionLike(declaration.initializer);
  return ts.isPropertySignature(declaration) || ts.isEnumMember(declaration) || ts.isParameter(declaration);
}

function visitFields(node) {
  const owner = ownerOf(node);
  if (owner) {
    const name = node.propertyName ?? node.name;
    const type = checker.getApparentType(checker.getNonNullableType(owner));
    const members = (type.isUnion() ? type.types : [type]).map((option) => option.getProperty(name.text ?? ""));
    const declared = [checker.getSymbolAtLocation(name), ...members].flatMap((member) => member?.declarations ?? []);
    const fields = declared.filter((field) => isField(field) && files.includes(field.getSourceFile().fileName));
    const targets = fields.map((field) => [pathOf(field), lineOf(field.name)]);
    const outcome = targets.length ? "inside" : owner.flags & ts.TypeFlags.Any ? "unknown" : "outside";
    console.log(JSON.stringify({ path: pathOf(node), line: lineOf(name), outcome, declarations: targets }));
  }
  ts.forEachChild(node, visitFields);
}

files.forEach((file) => (process.argv[3] ? visitFields : visit)(program.getSourceFile(file)));
