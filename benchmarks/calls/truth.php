<?php
// Runs a library's PHPUnit tests in a copy, and prints the function that each call ran. Usage: php truth.php FOLDER

const BOOTSTRAP = <<<'PHP'
<?php
function note_call(string $file, int $line): void {
    $call = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, 2)[1];
    if (isset($call['file'])) {
        $GLOBALS['ran']["{$call['file']}\t{$call['line']}\t{$call['function']}\t$file\t$line"] = true;
    }
}
register_shutdown_function(fn() => file_put_contents(__DIR__ . '/ran', implode("\n", array_keys($GLOBALS['ran']))));
$manifest = json_decode(file_get_contents(__DIR__ . '/../composer.json'), true);
foreach ([$manifest['autoload'] ?? [], $manifest['autoload-dev'] ?? []] as $rules) {
    spl_autoload_register(function ($class) use ($rules) {
        foreach ($rules['psr-4'] ?? [] as $prefix => $folders) {
            foreach (str_starts_with($class, $prefix) ? (array) $folders : [] as $folder) {
                $file = __DIR__ . "/../$folder/" . strtr(substr($class, strlen($prefix)), '\\', '/') . '.php';
                if (is_file($file)) return require_once $file;
            }
        }
    }, prepend: true);
    foreach ($rules['files'] ?? [] as $file) require_once __DIR__ . "/../$file";
}
PHP;

// Each named function notes its caller, and every line stays where it is.
function instrumented(string $source): string {
    [$result, $declaredAt, $afterKeyword] = ['', 0, false];
    foreach (PhpToken::tokenize($source) as $token) {
        $result .= $token->text;
        if ($token->isIgnorable() || $token->is('&')) continue;
        if ($afterKeyword && !$token->is('(')) $declaredAt = $token->line;
        if ($declaredAt && $token->is('{')) $result .= "\\note_call(__FILE__, $declaredAt);";
        if ($token->is(['{', ';'])) $declaredAt = 0;
        $afterKeyword = $token->is(T_FUNCTION);
    }
    return $result;
}

$copy = realpath(trim(shell_exec('mktemp -d'))) . '/';
exec('cp -r ' . escapeshellarg("$argv[1]/.") . " $copy");
foreach (new RegexIterator(new RecursiveIteratorIterator(new RecursiveDirectoryIterator($copy)), '/\.php$/') as $file) {
    file_put_contents($file, instrumented(file_get_contents($file)));
}
mkdir("{$copy}vendor");
file_put_contents("{$copy}vendor/autoload.php", BOOTSTRAP);
system("cd $copy && phpunit --no-configuration --bootstrap vendor/autoload.php test* 1>&2");
foreach (file("{$copy}vendor/ran", FILE_IGNORE_NEW_LINES) as $row) {
    [$path, $line, $name, $target, $targetLine] = explode("\t", str_replace($copy, '', $row));
    if (is_file("$argv[1]/$path")) {
        $call = ['path' => $path, 'line' => (int) $line, 'name' => basename(strtr($name, '\\', '/')), 'outcome' => 'inside'];
        echo json_encode($call + ['target_path' => $target, 'target_line' => (int) $targetLine]), "\n";
    }
}
exec("rm -r $copy");
