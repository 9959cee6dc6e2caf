#version 460
// Copies 16-byte vectors to an aligned target from a source at any byte.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

uvec4 load_unaligned(uvec2 from, uint vector) {
    Words words = enclosing_words(from);
    uint first = 4 * vector;
    uint shift = 8 * (from.x & 3u);
    uvec4 low = uvec4(words.at[first], words.at[first + 1], words.at[first + 2], words.at[first + 3]);
    if (shift == 0) {
        return low;
    }
    return low >> shift | uvec4(low.yzw, words.at[first + 4]) << (32 - shift);
}

void main() {
    uvec2 from = group_address(source);
    Vectors to = Vectors(group_address(target));
    uint count = vectors_in_group();
    uint thread = gl_LocalInvocationID.x;
    if ((from.x & 15u) == 0 && count == VECTORS_PER_GROUP) {
        uvec4 held[VECTORS_PER_THREAD];
        for (uint i = 0; i < VECTORS_PER_THREAD; i++) {
            held[i] = Vectors(from).at[thread + i * THREADS];
        }
        for (uint i = 0; i < VECTORS_PER_THREAD; i++) {
            to.at[thread + i * THREADS] = held[i];
        }
    } else {
        for (uint vector = thread; vector < count; vector += THREADS) {
            to.at[vector] = load_unaligned(from, vector);
        }
    }
}
