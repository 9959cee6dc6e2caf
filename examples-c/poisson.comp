#version 460
// Divides each bin of a real 3D spectrum by -|k|^2, which undoes the Laplacian.
layout(local_size_x = 64) in;
layout(constant_id = 0) const int N = 1;
layout(binding = 0) buffer Spectrum { vec2 bins[]; };
layout(push_constant) uniform Arguments { float wavenumber; };

void main() {
    ivec3 at = ivec3(gl_GlobalInvocationID);
    if (at.x > N / 2) return;
    vec3 k = wavenumber * vec3(min(at, N - at));
    float k2 = dot(k, k);
    bins[(at.z * N + at.y) * (N / 2 + 1) + at.x] *= k2 == 0 ? 0 : -1 / k2;
}
