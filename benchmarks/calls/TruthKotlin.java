// Prints what the Kotlin compiler resolves each call to. Usage: java TruthKotlin.java FOLDER,
// with org.jetbrains.kotlin:kotlin-compiler:1.9 and its dependencies in CLASSPATH.

import com.intellij.openapi.util.Disposer;
import com.intellij.psi.PsiElement;
import com.intellij.psi.util.PsiTreeUtil;
import java.io.File;
import java.nio.file.Path;
import org.jetbrains.kotlin.cli.common.CLIConfigurationKeys;
import org.jetbrains.kotlin.cli.common.config.ContentRootsKt;
import org.jetbrains.kotlin.cli.common.messages.MessageCollector;
import org.jetbrains.kotlin.cli.jvm.compiler.*;
import org.jetbrains.kotlin.cli.jvm.config.JvmContentRootsKt;
import org.jetbrains.kotlin.config.*;
import org.jetbrains.kotlin.lexer.KtTokens;
import org.jetbrains.kotlin.psi.*;
import org.jetbrains.kotlin.resolve.*;
import org.jetbrains.kotlin.resolve.calls.model.VariableAsFunctionResolvedCall;
import org.jetbrains.kotlin.resolve.calls.util.CallUtilKt;

public class TruthKotlin {
    static Path root;

    public static void main(String[] arguments) throws Exception {
        root = Path.of(arguments[0]);
        var configuration = new CompilerConfiguration();
        configuration.put(CLIConfigurationKeys.MESSAGE_COLLECTOR_KEY, MessageCollector.Companion.getNONE());
        configuration.put(CommonConfigurationKeys.MODULE_NAME, "all");
        configuration.put(JVMConfigurationKeys.JDK_HOME, new File(System.getProperty("java.home")));
        JvmContentRootsKt.addJvmClasspathRoot(configuration, new File(kotlin.Unit.class.getProtectionDomain().getCodeSource().getLocation().toURI()));
        ContentRootsKt.addKotlinSourceRoot(configuration, root.toString());
        var environment = KotlinCoreEnvironment.createForProduction(Disposer.newDisposable(), configuration, EnvironmentConfigFiles.JVM_CONFIG_FILES);
        var files = environment.getSourceFiles().stream().filter(file -> !file.isScript()).toList();
        var context = TopDownAnalyzerFacadeForJVM.analyzeFilesWithJavaIntegration(
            environment.getProject(), files, new NoScopeRecordCliBindingTrace(), configuration, environment::createPackagePartProvider).getBindingContext();
        for (var file : files) {
            for (var element : PsiTreeUtil.findChildrenOfAnyType(file, KtCallExpression.class, KtSuperTypeCallEntry.class, KtConstructorDelegationCall.class, KtBinaryExpression.class)) {
                boolean isOperator = element instanceof KtBinaryExpression binary && binary.getOperationToken() != KtTokens.IDENTIFIER;
                if (!isOperator && element.getTextLength() > 0) {
                    var name = element instanceof KtBinaryExpression infix ? infix.getOperationReference() : element;
                    System.out.printf("{\"path\": \"%s\", \"line\": %d, \"outcome\": %s}%n", pathOf(name), lineOf(name), outcome(element, context));
                }
            }
        }
        System.exit(0);
    }

    static String outcome(KtElement element, BindingContext context) {
        var call = CallUtilKt.getResolvedCall(element, context);
        if (call == null || !call.getStatus().isSuccess() || call instanceof VariableAsFunctionResolvedCall) return "\"unknown\"";
        var declared = DescriptorToSourceUtils.descriptorToDeclaration(call.getResultingDescriptor().getOriginal());
        if (declared == null) return "\"outside\"";
        boolean constructs = call.getResultingDescriptor().getName().isSpecial();
        if (!constructs && !(declared instanceof KtNamedFunction)) return "\"unknown\"";
        return String.format("\"inside\", \"target_path\": \"%s\", \"target_line\": %d", pathOf(declared), lineOf(declared));
    }

    static Path pathOf(PsiElement element) {
        return root.relativize(Path.of(element.getContainingFile().getVirtualFile().getPath()));
    }

    static long lineOf(PsiElement element) {
        return element.getContainingFile().getText().chars().limit(element.getTextOffset()).filter(c -> c == '\n').count() + 1;
    }
}
