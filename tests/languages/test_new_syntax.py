"""Syntax that is newer than the grammars. Each sample calls `hit`."""

import pytest

from graph_model import expressions as ex
from ingest.languages import language_of

SAMPLES = {
    "a.kt": [
        'fun a() = $$"x $y $${hit()}"',
        'fun a() = $$"""x $y $${hit()}"""',
        "fun a(x: Any) = when (x) {\n is A if hit() -> 1\n else -> 2\n}",
        "context(log: Logger)\nfun a() { hit() }",
        "fun a() { for (i in 0..<3) hit() }",
        "data object A { fun a() = hit() }",
        "class A {\n val a: List<Int>\n  field = hit()\n}",
        "fun a() { when (x) { 1, 2, -> hit() } }",
        "@all:Email val a = hit()",
        "class A\n@Inject\nprivate constructor(val a: B) {\n fun a() = hit()\n}",
    ],
    "a.go": [
        *(
            f"package a\nfunc a() {{ _ = new({value}) }}"
            for value in (
                "hit()",
                "x.y[hit()]",
                "hit[int](1)",
                "(hit())",
                "[]int{hit()}",
                "\nhit(),\n",
                "*hit()",
                "a % hit()",
                "func() int { return hit() }()",
            )
        ),
        "package a\nfunc a() { hit(new(map[string][]*a.B), new(struct{ a int }), new([4]byte), new(7)) }",
        "package a\nfunc (r R) M[T any]() { hit() }",
    ],
    "a.cs": [
        "class A { void a() {\n#if X\n if (a) {\n#endif\n hit(); } } }",
        "class A {\n#if X\n void a() {}\n#elif Y\n void b() { hit(); }\n#endif\n}",
        "class A { int P { get => hit(field); set => field = value; } }",
    ],
    "a.rb": ["def a = f(hit:)", "def a = {hit:}", "def a(...) = hit(...)", "def a = x.map(&:hit)"],
    "a.php": [
        "<?php class A { public string $name { get => hit(); } }",
        "<?php (void) hit();",
        '<?php $a = clone($b, ["a" => hit()]);',
        "<?php class A { function __construct(final public int $a) { hit(); } }",
    ],
    "a.rs": ['unsafe extern "C" { pub safe fn b(); }\nfn a() { hit(); }'],
    "a.ts": [
        'export type * from "a"; hit();',
        'import defer * as a from "a"; hit();',
        "interface A<in out T> {}\nhit();",
    ],
    "a.py": ["def a[T: int = str, U = int](): hit()"],
    "A.java": [
        "class A { void a() { switch (o) { case B.P(int x) when hit(x) -> {} case B _, C _ -> {} } } }",
        "import module java.base;\nvoid main() { hit(); }",
    ],
}


def extract(file, text):
    return language_of(file).extract(f"repo/{file}", text + "\n")


@pytest.mark.parametrize(
    ("file", "text"), [(file, text) for file, texts in SAMPLES.items() for text in texts]
)
def test_it_parses_and_its_calls_keep_their_lines(file, text):
    facts = extract(file, text)
    assert facts.syntax_error_line == 0
    lines = [call.line for call in facts.calls if ex.last_name(call.callee) == "hit"]
    assert lines == [text.partition("hit")[0].count("\n") + 1]


def test_one_dollar_is_text_where_two_interpolate():
    (binding,) = extract("a.kt", 'val url = $$"$ref/$${host}/$id"').bindings
    assert binding.value == ex.Concat((ex.Text("$ref/"), ex.Name("host"), ex.Text("/$id")))


def test_a_real_mistake_in_kotlin_is_still_reported():
    assert extract("a.kt", "class A { fun a() = 1 }\nfun b( { }").syntax_error_line == 2
