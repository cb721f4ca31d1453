// A plain area in pixels. It is always the whole canvas, so which way up does not matter.
uniform vec2 canvas;
in vec2 position;

void main() {
    gl_Position = vec4(2.0 * position / canvas - 1.0, 0.0, 1.0);
}
