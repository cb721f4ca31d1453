// Where a pixel lies from a round nib on its way along a segment from a to b.
//
//        .-----------------------.      place.x  pixels before a
//       (    a-------------b      )     place.y  pixels past b
//        '-----------------------'      place.z  pixels to the side
noperspective in vec3 v_place;

float from_segment() {
    float beyond = max(max(v_place.x, v_place.y), 0.0);
    return length(vec2(beyond, v_place.z));
}
