// The picture where there is no highlight.
void main() {
    show(inked(ink_in(textureLod(ink_density, uv, 0.0).rg)));
}
