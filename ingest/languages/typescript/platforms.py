"""React Native's variants of a module: `./menu` is `menu.ios.tsx` on iOS, and else `menu.tsx`."""

PLATFORM_EXTENSIONS = tuple(
    f".{platform}.{extension}"
    for platform in ("native", "ios", "android", "web", "macos", "windows")
    for extension in ("tsx", "ts", "jsx", "js")
)


def platform_variants(file: str) -> list[str]:
    """For one platform's variant, the other files that an import of its module may lead to."""
    if not file.endswith(PLATFORM_EXTENSIONS):
        return []
    stem = file.rsplit(".", 2)[0]
    variants = (
        stem + extension for extension in (".tsx", ".ts", ".jsx", ".js", ".d.ts", *PLATFORM_EXTENSIONS)
    )
    return [variant for variant in variants if variant != file]
