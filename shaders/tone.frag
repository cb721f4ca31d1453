// The picture at the size of the density.
out vec4 colour;

void main() {
    colour = tone(texelFetch(density, ivec2(gl_FragCoord.xy), 0).rgb);
}
