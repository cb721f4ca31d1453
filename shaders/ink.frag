// The picture where there is no highlight.
out vec4 colour;

void main() {
    colour = dithered(inked(texelFetch(ink_density, ivec2(gl_FragCoord.xy), 0).rg));
}
