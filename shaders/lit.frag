// The picture where there may be a highlight.
out vec4 colour;

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    colour = dithered(lit(inked(texelFetch(ink_density, pixel, 0).rg), texelFetch(light_density, pixel, 0).r));
}
