// A coarse density, stretched smoothly over the whole canvas.
uniform sampler2D coarse;
uniform vec2 canvas;
out vec2 density;

void main() {
    density = textureLod(coarse, gl_FragCoord.xy / canvas, 0.0).rg;
}
