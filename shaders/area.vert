// A plain area.
noperspective out vec2 uv;

void main() {
    uv = in_texture();
    gl_Position = on_canvas();
}
