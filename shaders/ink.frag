// The picture where there is no highlight.
void main() {
    show(inked(textureLod(ink_density, uv, 0.0).rg, 1.0));
}
