#version 460
// Repeats a pattern of `period` bytes 16 times, starting at byte `phase`: the tile that fill.comp reads as vectors.
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

void main() {
    Words pattern = enclosing_words(source);
    for (uint word = gl_LocalInvocationID.x; word < 4 * period; word += THREADS) {
        uint value = 0;
        for (uint i = 0; i < 4; i++) {
            uint position = (source.x & 3u) + (4 * word + i + phase) % period;
            value |= (pattern.at[position / 4] >> 8 * (position % 4) & 255u) << 8 * i;
        }
        Words(target).at[word] = value;
    }
}
