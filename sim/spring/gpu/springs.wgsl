// The step of reference.rs, whose equations and names it shares, with one invocation for each instance and
// many frames in a dispatch. `state` is a block of layout.rs: neighbouring instances are neighbours in memory.

const NONE = 0xffffffffu;

// As in layout.rs.
const SLOT_ROWS = 12u;
const JOINT_TAIL = 0u;
const JOINT_PREVIOUS_TAIL = 3u;
const JOINT_HIT_RADIUS = 6u;
const JOINT_ROWS = 7u;
const COLLIDER_OFFSET = 0u;
const COLLIDER_TAIL = 3u;
const COLLIDER_RADIUS = 6u;
const COLLIDER_START = 7u;
const COLLIDER_AXIS = 10u;
const COLLIDER_ROWS = 17u;

// As in describe.rs.
const SPHERE = 0u;
const CAPSULE = 1u;
const CONTAINER = 2u;
const PLANE = 3u;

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

// A node that springs move. The fields from `axis` to `inertia` are its joint's, if it has one.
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
    colliders: vec2u,
    carries: vec2u,
}

struct WorldCollider {
    form: u32,
    start: vec3f,
    // To a capsule's other end, or a plane's normal.
    axis: vec3f,
    radius: f32,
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
    let signed_volume = inner(frame[0], first);
    let side = select(run.one, -run.one, signed_volume < 0);
    let scale = vec3(run.one / (signed_volume * side + run.tiny));
    return mat4x3(first * side, cross(frame[2], frame[0]) * side, cross(frame[0], frame[1]) * side, scale);
}

fn local_point(frame: mat4x3f, point: vec3f) -> vec3f {
    let rows = cofactors(frame);
    let offset = point - frame[3];
    return vec3(inner(rows[0], offset), inner(rows[1], offset), inner(rows[2], offset)) * rows[3];
}

// The frame, turned about its own axes by a unit quaternion.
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

fn place_collider(index: u32) {
    let row = collider_row(index);
    let world = load_slot(lists[2 * index]);
    let form = lists[2 * index + 1];
    let offset = load_vector(row + COLLIDER_OFFSET);
    let tail = load_vector(row + COLLIDER_TAIL);
    store_vector(row + COLLIDER_START, point_in(world, offset));
    if form == PLANE {
        store_vector(row + COLLIDER_AXIS, with_length(vector_in(cofactors(world), tail), run.one));
    } else if form != SPHERE {
        store_vector(row + COLLIDER_AXIS, vector_in(world, tail - offset));
    }
}

fn load_collider(index: u32) -> WorldCollider {
    let row = collider_row(index);
    let form = lists[2 * index + 1];
    var axis = vec3f();
    if form != SPHERE {
        axis = load_vector(row + COLLIDER_AXIS);
    }
    return WorldCollider(form, load_vector(row + COLLIDER_START), axis, load(row + COLLIDER_RADIUS));
}

// From the nearest point of the axis, or a sphere's centre, to `point`.
fn offset_from_axis(collider: WorldCollider, point: vec3f) -> vec3f {
    let offset = point - collider.start;
    if collider.form == SPHERE {
        return offset;
    }
    let axis = collider.axis;
    return offset - axis * saturate(inner(offset, axis) / (inner(axis, axis) + run.tiny));
}

// How far along the span its nearest point to the axis is, from 0 to 1.
fn nearest_share(form: u32, offset: vec3f, axis: vec3f, span: vec3f, span_length: f32) -> f32 {
    let span_span = span_length * span_length;
    let span_offset = inner(span, offset);
    if form == SPHERE {
        return saturate(span_offset * (run.one / span_span));
    }
    let axis_axis = inner(axis, axis) + run.tiny;
    let span_axis = inner(span, axis);
    let axis_offset = inner(axis, offset);
    let determinant_2d = max(span_span * axis_axis - span_axis * span_axis, run.tiny);
    let between_lines = saturate((span_offset * axis_axis - span_axis * axis_offset) / determinant_2d);
    let on_axis = saturate((span_axis * between_lines - axis_offset) / axis_axis);
    return saturate((span_axis * on_axis + span_offset) * (run.one / span_span));
}

// The length constraint.
fn at_length(link: Link, head: vec3f, tail: vec3f) -> vec3f {
    return head + with_length(tail - head, link.length);
}

// The Verlet step and the length constraint.
fn integrate(link: Link, current: vec3f, previous: vec3f, world: mat4x3f) -> vec3f {
    var coasted = current + (current - previous) * link.inertia;
    if link.center_slot != NONE {
        coasted = point_in(load_slot(link.center_slot), coasted);
    }
    let stiffness = with_length(vector_in(world, link.axis), link.stiffness_step);
    return at_length(link, world[3], coasted + stiffness + link.gravity_step);
}

// The tail, with a ball at it cleared of the collider.
fn collide_tail(link: Link, collider: WorldCollider, head: vec3f, tail: vec3f, hit_radius: f32) -> vec3f {
    if collider.form == PLANE {
        let depth = hit_radius - inner(tail - collider.start, collider.axis);
        if depth > 0 {
            return at_length(link, head, tail + collider.axis * depth);
        }
        return tail;
    }
    let is_container = collider.form == CONTAINER;
    let offset = offset_from_axis(collider, tail);
    let reach = select(collider.radius + hit_radius, collider.radius - hit_radius, is_container);
    let is_inside = inner(offset, offset) < reach * reach && reach > 0;
    let is_outside = reach * reach < inner(offset, offset) || reach < 0;
    if select(is_inside, is_outside, is_container) {
        return at_length(link, head, tail + (with_length(offset, reach) - offset));
    }
    return tail;
}

// The tail, moved by its share of what clears the span of a sphere or a capsule.
fn collide_span(link: Link, collider: WorldCollider, head: vec3f, tail: vec3f, span_radius: f32) -> vec3f {
    let span = tail - head;
    let share = nearest_share(collider.form, collider.start - head, collider.axis, span, link.length);
    let offset = offset_from_axis(collider, head + span * share);
    let reach = collider.radius + span_radius;
    if inner(offset, offset) < reach * reach && reach > 0 {
        let push = (with_length(offset, reach) - offset) * select(share, run.one, link.previous == NONE);
        return at_length(link, head, tail + push);
    }
    return tail;
}

// Moves the tail of a joint that would rest at `world`, and returns where it ends.
fn step_tail(link: Link, world: mat4x3f) -> vec3f {
    let row = joint_row(link.joint);
    let head = world[3];
    let current = load_vector(row + JOINT_TAIL);
    var tail = integrate(link, current, load_vector(row + JOINT_PREVIOUS_TAIL), world);

    let hit_radius = load(row + JOINT_HIT_RADIUS);
    var span_radius = hit_radius;
    if link.previous != NONE {
        span_radius = max(hit_radius, load(joint_row(link.previous) + JOINT_HIT_RADIUS));
    }
    for (var at = link.colliders.x; at < link.colliders.y; at++) {
        let collider = load_collider(lists[at]);
        tail = collide_tail(link, collider, head, tail, hit_radius);
        if run.segments != 0 && (collider.form == SPHERE || collider.form == CAPSULE) {
            tail = collide_span(link, collider, head, tail, span_radius);
        }
    }

    var next = tail;
    if link.center_slot != NONE {
        next = local_point(load_slot(link.center_slot), tail);
    }
    store_vector(row + JOINT_TAIL, next);
    store_vector(row + JOINT_PREVIOUS_TAIL, current);
    return tail;
}

// The shortest arc that points the joint at `tail`, in its own axes.
fn turn_toward(link: Link, world: mat4x3f, tail: vec3f) -> vec4f {
    let toward = with_length(local_point(world, tail), run.one);
    let w = run.one + inner(link.axis, toward);
    let turn = select(vec4(cross(link.axis, toward), w), vec4(link.across, 0), w < run.half_turn);
    return turn * (run.one / sqrt(inner(turn.xyz, turn.xyz) + turn.w * turn.w));
}

// `frame` counts on from the frames of the instances before this one.
fn step_link(index: u32, frame: u32) {
    let link = links[index];
    let parent = load_slot(link.parent_slot);
    var world = mat4x3(
        vector_in(parent, link.rest[0]),
        vector_in(parent, link.rest[1]),
        vector_in(parent, link.rest[2]),
        point_in(parent, link.rest[3]),
    );
    if link.joint != NONE {
        let turn = turn_toward(link, world, step_tail(link, world));
        world = turned(world, turn);
        turns[frame * run.joints + link.joint] = turn;
    }
    store_slot(run.anchors + index, world);
    for (var at = link.carries.x; at < link.carries.y; at++) {
        place_collider(lists[at]);
    }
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
            place_collider(collider);
        }
        for (var index = 0u; index < run.links; index++) {
            step_link(index, frame);
        }
    }
}
