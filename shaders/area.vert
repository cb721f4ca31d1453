// A plain area, given in pixels from the top left.
uniform vec2 canvas;
in vec2 position;
noperspective out vec2 uv;

void main() {
    uv = vec2(position.x, canvas.y - position.y) / canvas;
    gl_Position = vec4(2.0 * uv - 1.0, 0.0, 1.0);
}
