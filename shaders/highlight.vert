// A corner of the quad around one segment of a drawing.
in vec3 place;    // see nib.glsl
in float amount;
in vec2 reaches;  // the distances at which the line and its casing end
noperspective out vec3 v_place;
noperspective out float v_amount;
flat out vec2 v_reaches;

void main() {
    v_place = place;
    v_amount = amount;
    v_reaches = reaches;
    gl_Position = on_canvas();
}
