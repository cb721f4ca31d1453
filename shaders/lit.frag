// The picture where there may be a highlight.
void main() {
    show(lit(ink_in(textureLod(ink_density, uv, 0.0).rg), textureLod(highlights, uv, 0.0).rg));
}
