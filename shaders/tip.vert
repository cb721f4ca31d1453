// A corner of the square around a walker's tip.
in vec2 offset;  // pixels from its centre
noperspective out vec2 v_offset;

void main() {
    v_offset = offset;
    gl_Position = on_canvas();
}
