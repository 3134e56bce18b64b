// The step of reference.rs, with one invocation for each instance and many frames in a dispatch.
// The rows of `state` are those of kernel.rs; neighbouring instances are neighbours in memory.

const NONE = 0xffffffffu;
const SLOT_ROWS = 12u;
const JOINT_ROWS = 7u;
const COLLIDER_ROWS = 17u;
const SPHERE = 0u;
const CAPSULE = 1u;
const CONTAINER = 2u;

// Constants come from here, so that a compiler cannot fold them into other bits.
struct Run {
    instances: u32,
    frames: u32,
    anchors: u32,
    links: u32,
    joints: u32,
    colliders: u32,
    segments: u32,
    tiny: f32,
    half_turn: f32,
    one: f32,
}

struct Link {
    rest: mat4x3f,
    axis: vec3f,
    length: f32,
    across: vec3f,
    stiffness_step: f32,
    gravity_step: vec3f,
    inertia: f32,
    parent_slot: u32,
    joint: u32,
    center_slot: u32,
    previous: u32,
    // Ranges of `lists`.
    touches: vec2u,
    carries: vec2u,
}

@group(0) @binding(0) var<uniform> run: Run;
@group(0) @binding(1) var<storage> links: array<Link>;
// Each collider's slot and form, then the links' lists of colliders.
@group(0) @binding(2) var<storage> lists: array<u32>;
// [instance][frame][anchor][row]
@group(0) @binding(3) var<storage> drives: array<f32>;
@group(0) @binding(4) var<storage, read_write> state: array<f32>;
// [instance][frame][joint]
@group(0) @binding(5) var<storage, read_write> turns: array<vec4f>;

var<private> instance: u32;

fn load(row: u32) -> f32 {
    return state[row * run.instances + instance];
}

fn store(row: u32, value: f32) {
    state[row * run.instances + instance] = value;
}

fn load_vector(row: u32) -> vec3f {
    return vec3(load(row), load(row + 1), load(row + 2));
}

fn store_vector(row: u32, value: vec3f) {
    store(row, value.x);
    store(row + 1, value.y);
    store(row + 2, value.z);
}

fn load_slot(slot: u32) -> mat4x3f {
    let row = slot * SLOT_ROWS;
    return mat4x3(load_vector(row), load_vector(row + 3), load_vector(row + 6), load_vector(row + 9));
}

fn store_slot(slot: u32, frame: mat4x3f) {
    let row = slot * SLOT_ROWS;
    store_vector(row, frame[0]);
    store_vector(row + 3, frame[1]);
    store_vector(row + 6, frame[2]);
    store_vector(row + 9, frame[3]);
}

fn drive_vector(at: u32) -> vec3f {
    return vec3(drives[at], drives[at + 1], drives[at + 2]);
}

fn joint_row(joint: u32) -> u32 {
    return SLOT_ROWS * (run.anchors + run.links) + JOINT_ROWS * joint;
}

fn collider_row(collider: u32) -> u32 {
    return joint_row(run.joints) + COLLIDER_ROWS * collider;
}

// The built-in `dot` may add in another order.
fn inner(a: vec3f, b: vec3f) -> f32 {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

fn vector_in(frame: mat4x3f, v: vec3f) -> vec3f {
    return frame[0] * v.x + frame[1] * v.y + frame[2] * v.z;
}

fn point_in(frame: mat4x3f, point: vec3f) -> vec3f {
    return vector_in(frame, point) + frame[3];
}

fn with_length(v: vec3f, wanted: f32) -> vec3f {
    return v * (wanted / sqrt(inner(v, v) + run.tiny));
}

// The inverse transpose times the determinant's size; the last column holds one over that size.
fn cofactors(frame: mat4x3f) -> mat4x3f {
    let first = cross(frame[1], frame[2]);
    let volume = inner(frame[0], first);
    let side = select(run.one, -run.one, volume < 0);
    let scale = vec3(run.one / (volume * side + run.tiny));
    return mat4x3(first * side, cross(frame[2], frame[0]) * side, cross(frame[0], frame[1]) * side, scale);
}

fn into_axes(frame: mat4x3f, point: vec3f) -> vec3f {
    let rows = cofactors(frame);
    let offset = point - frame[3];
    return vec3(inner(rows[0], offset), inner(rows[1], offset), inner(rows[2], offset)) * rows[3];
}

fn turned(frame: mat4x3f, q: vec4f) -> mat4x3f {
    let twice = q.xyz + q.xyz;
    let x = q.x * twice;
    let y = q.y * twice;
    let w = q.w * twice;
    let zz = q.z * twice.z;
    return mat4x3(
        vector_in(frame, vec3(run.one - (y.y + zz), x.y + w.z, x.z - w.y)),
        vector_in(frame, vec3(x.y - w.z, run.one - (x.x + zz), y.z + w.x)),
        vector_in(frame, vec3(x.z + w.y, y.z - w.x, run.one - (x.x + y.y))),
        frame[3],
    );
}

fn place(collider: u32) {
    let row = collider_row(collider);
    let world = load_slot(lists[2 * collider]);
    let offset = load_vector(row);
    let tail = load_vector(row + 3);
    store_vector(row + 7, point_in(world, offset));
    switch lists[2 * collider + 1] {
        case SPHERE: {}
        case CAPSULE, CONTAINER: { store_vector(row + 10, vector_in(world, tail - offset)); }
        default: { store_vector(row + 10, with_length(vector_in(cofactors(world), tail), run.one)); }
    }
}

fn away_from(form: u32, start: vec3f, axis: vec3f, point: vec3f) -> vec3f {
    let offset = point - start;
    if form == SPHERE {
        return offset;
    }
    return offset - axis * saturate(inner(offset, axis) / (inner(axis, axis) + run.tiny));
}

fn nearest_share(form: u32, offset: vec3f, axis: vec3f, span: vec3f, span_length: f32) -> f32 {
    let span_span = span_length * span_length;
    let span_offset = inner(span, offset);
    if form == SPHERE {
        return saturate(span_offset * (run.one / span_span));
    }
    let axis_axis = inner(axis, axis) + run.tiny;
    let span_axis = inner(span, axis);
    let axis_offset = inner(axis, offset);
    let skew = max(span_span * axis_axis - span_axis * span_axis, run.tiny);
    let guess = saturate((span_offset * axis_axis - span_axis * axis_offset) / skew);
    let on_axis = saturate((span_axis * guess - axis_offset) / axis_axis);
    return saturate((span_axis * on_axis + span_offset) * (run.one / span_span));
}

fn swing(link: Link, world: mat4x3f) -> vec3f {
    let row = joint_row(link.joint);
    let head = world[3];
    let current = load_vector(row);
    var carried = current + (current - load_vector(row + 3)) * link.inertia;
    if link.center_slot != NONE {
        carried = point_in(load_slot(link.center_slot), carried);
    }
    let stiffness = with_length(vector_in(world, link.axis), link.stiffness_step);
    var tail = head + with_length(carried + stiffness + link.gravity_step - head, link.length);

    let hit_radius = load(row + 6);
    var span_radius = hit_radius;
    if link.previous != NONE {
        span_radius = max(hit_radius, load(joint_row(link.previous) + 6));
    }
    for (var at = link.touches.x; at < link.touches.y; at++) {
        let form = lists[2 * lists[at] + 1];
        let collider = collider_row(lists[at]);
        let radius = load(collider + 6);
        let start = load_vector(collider + 7);
        var axis = vec3f();
        if form != SPHERE {
            axis = load_vector(collider + 10);
        }
        if form > CONTAINER {
            let depth = hit_radius - inner(tail - start, axis);
            if depth > 0 {
                tail = head + with_length(tail + axis * depth - head, link.length);
            }
            continue;
        }
        let away = away_from(form, start, axis, tail);
        let reach = select(radius + hit_radius, radius - hit_radius, form == CONTAINER);
        let is_inside = inner(away, away) < reach * reach && reach > 0;
        let is_outside = reach * reach < inner(away, away) || reach < 0;
        if select(is_inside, is_outside, form == CONTAINER) {
            tail = head + with_length(tail + (with_length(away, reach) - away) - head, link.length);
        }
        if run.segments != 0 && form != CONTAINER {
            let share = nearest_share(form, start - head, axis, tail - head, link.length);
            let gap = away_from(form, start, axis, head + (tail - head) * share);
            let clear = radius + span_radius;
            if inner(gap, gap) < clear * clear && clear > 0 {
                let push = (with_length(gap, clear) - gap) * select(share, run.one, link.previous == NONE);
                tail = head + with_length(tail + push - head, link.length);
            }
        }
    }
    var kept = tail;
    if link.center_slot != NONE {
        kept = into_axes(load_slot(link.center_slot), tail);
    }
    store_vector(row, kept);
    store_vector(row + 3, current);
    return tail;
}

fn turn_toward(link: Link, world: mat4x3f, tail: vec3f) -> vec4f {
    let toward = with_length(into_axes(world, tail), run.one);
    let w = run.one + inner(link.axis, toward);
    let turn = select(vec4(cross(link.axis, toward), w), vec4(link.across, 0), w < run.half_turn);
    return turn * (run.one / sqrt(inner(turn.xyz, turn.xyz) + turn.w * turn.w));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    instance = id.x;
    if instance >= run.instances {
        return;
    }
    for (var frame = instance * run.frames; frame < (instance + 1) * run.frames; frame++) {
        for (var anchor = 0u; anchor < run.anchors; anchor++) {
            let at = (frame * run.anchors + anchor) * SLOT_ROWS;
            store_slot(anchor, mat4x3(drive_vector(at), drive_vector(at + 3), drive_vector(at + 6), drive_vector(at + 9)));
        }
        for (var collider = 0u; collider < run.colliders; collider++) {
            place(collider);
        }
        for (var index = 0u; index < run.links; index++) {
            let link = links[index];
            let above = load_slot(link.parent_slot);
            var world = mat4x3(
                vector_in(above, link.rest[0]),
                vector_in(above, link.rest[1]),
                vector_in(above, link.rest[2]),
                point_in(above, link.rest[3]),
            );
            if link.joint != NONE {
                let turn = turn_toward(link, world, swing(link, world));
                world = turned(world, turn);
                turns[frame * run.joints + link.joint] = turn;
            }
            store_slot(run.anchors + index, world);
            for (var at = link.carries.x; at < link.carries.y; at++) {
                place(lists[at]);
            }
        }
    }
}
