extends SceneTree
## Loads each case of cases.json into a world of its own, plays them all at once, and writes what
## became of them to outcomes.json. With `-- --at-run-time`, GLTFDocument does the loading.

## Four seconds, by which every animation has ended and every body is at rest.
const TICKS := 240
## How far above the floor a dropped prop starts, in metres.
const DROP_HEIGHT := 0.3
## The character's level speed, in m/s.
const WALKING_SPEED := 2.5


func _initialize() -> void:
	var cases: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://cases.json"))
	await physics_frame
	var trials := {}
	for name: String in cases:
		var scene := load_scene("res://cooked/%s.glb" % name)
		if scene:
			trials[name] = Trial.new(root, scene, cases[name])
	# A body's mass properties reach the physics server with its first step.
	for tick in 2:
		await physics_frame
	for trial: Trial in trials.values():
		trial.start()
	for tick in TICKS:
		await physics_frame
		for trial: Trial in trials.values():
			trial.walk()
	var outcomes := {}
	for name: String in trials:
		outcomes[name] = trials[name].finish()
	FileAccess.open("res://outcomes.json", FileAccess.WRITE).store_string(JSON.stringify(outcomes))
	quit()


func load_scene(path: String) -> Node:
	if "--at-run-time" not in OS.get_cmdline_user_args():
		var imported: PackedScene = load(path)
		return imported.instantiate() if imported else null
	var document := GLTFDocument.new()
	var state := GLTFState.new()
	if document.append_from_file(path, state) != OK:
		return null
	return document.generate_scene(state)


class Trial:
	var world := SubViewport.new()
	var setup: Dictionary
	var outcome := {"trail": []}
	var visitors: Array[RigidBody3D] = []
	var walker: CharacterBody3D
	var carrier: CharacterBody3D

	func _init(parent: Node, scene: Node, case_setup: Dictionary) -> void:
		setup = case_setup
		world.own_world_3d = true
		if setup.is_carried:
			var capsule := CapsuleShape3D.new()
			capsule.radius = 0.3
			capsule.height = 1.7
			carrier = add_body(CharacterBody3D.new(), capsule)
			carrier.get_child(0).position.y = capsule.height / 2
			carrier.add_child(scene)
			add_body(StaticBody3D.new(), box(Vector3(40, 2, 40))).position.y = -1
		else:
			world.add_child(scene)
		parent.add_child(world)
		outcome.art_before = art()

	func start() -> void:
		outcome.bodies = all("CollisionObject3D").map(describe_body)
		outcome.shapes = all("CollisionShape3D").map(describe_shape)
		if setup.has_floor and outcome.art_before.area > 0:
			outcome.floor = outcome.art_before.min[1] - DROP_HEIGHT
			var ground := add_body(StaticBody3D.new(), box(Vector3(40, 2, 40)))
			ground.position.y = outcome.floor - 1
		for visitor: Dictionary in setup.visitors:
			visitors.append(add_visitor(visitor))
		for player: AnimationPlayer in all("AnimationPlayer"):
			if player.has_animation("Move"):
				player.play("Move")
		if setup.walker != null:
			var capsule := CapsuleShape3D.new()
			capsule.radius = 0.3
			capsule.height = 1.7
			walker = CharacterBody3D.new()
			walker.position = vector(setup.walker) + Vector3.UP * capsule.height / 2
			add_body(walker, capsule)

	## As Godot's own template for a character moves, with no code to climb steps.
	func walk() -> void:
		if carrier:
			carrier.velocity += carrier.get_gravity() / Engine.physics_ticks_per_second
			carrier.move_and_slide()
		if not walker:
			return
		if not walker.is_on_floor():
			walker.velocity += walker.get_gravity() / Engine.physics_ticks_per_second
		walker.velocity.x = WALKING_SPEED
		walker.velocity.z = 0
		walker.move_and_slide()
		outcome.trail.append(listed(walker.position + Vector3.DOWN * 1.7 / 2))

	func finish() -> Dictionary:
		outcome.art_after = art()
		outcome.visitors = visitors.map(func(body: Node3D) -> Array: return listed(body.position))
		outcome.heights = setup.soundings.map(height_at)
		outcome.carrier = listed(carrier.position) if carrier else null
		outcome.areas_hit = all("Area3D").filter(is_hit_by_ray).size()
		return outcome

	func is_hit_by_ray(area: Area3D) -> bool:
		var middle: Vector3 = area.find_children("*", "CollisionShape3D", false, false)[0].global_position
		var ray := PhysicsRayQueryParameters3D.create(middle + Vector3.BACK * 5, middle)
		ray.collide_with_areas = true
		ray.collide_with_bodies = false
		var others := all("Area3D").filter(func(other: Area3D) -> bool: return other != area)
		ray.exclude = others.map(func(other: Area3D) -> RID: return other.get_rid())
		return not world.find_world_3d().direct_space_state.intersect_ray(ray).is_empty()

	func all(type: String) -> Array[Node]:
		return world.find_children("*", type, true, false)

	func art() -> Dictionary:
		var found := {"area": 0.0, "materials": [], "skins": 0, "morph_weights": []}
		var low := Vector3.ONE * 1e9
		var high := -low
		for instance: MeshInstance3D in all("MeshInstance3D"):
			if not instance.mesh or not instance.is_visible_in_tree():
				continue
			var corners := instance.global_transform * instance.mesh.get_faces()
			for corner in corners:
				low = low.min(corner)
				high = high.max(corner)
			for first in range(0, corners.size(), 3):
				var side := corners[first + 1] - corners[first]
				found.area += side.cross(corners[first + 2] - corners[first]).length() / 2
			for surface in instance.mesh.get_surface_count():
				var material := instance.get_active_material(surface)
				found.materials.append(material.resource_name if material else "")
			if instance.skin and instance.get_node_or_null(instance.skeleton) is Skeleton3D:
				found.skins += 1
			for target in instance.get_blend_shape_count():
				found.morph_weights.append(instance.get_blend_shape_value(target))
		return found.merged({"min": listed(low), "max": listed(high)})

	func describe_body(body: CollisionObject3D) -> Dictionary:
		var found := {"class": body.get_class(), "up": listed(body.global_basis.y)}
		if body is RigidBody3D:
			var state := PhysicsServer3D.body_get_direct_state(body.get_rid())
			var inertia := state.inverse_inertia_tensor.inverse()
			found.mass = 1 / state.inverse_mass
			found.inertia = [listed(inertia.x), listed(inertia.y), listed(inertia.z)]
		return found

	func describe_shape(node: CollisionShape3D) -> Dictionary:
		var found := {"class": node.shape.get_class()}
		if node.shape is CylinderShape3D or node.shape is CapsuleShape3D:
			var scale := node.global_basis.get_scale().abs()
			found.radius = node.shape.radius * scale.x
			found.height = node.shape.height * scale.y
		return found

	## A box that falls, or a weightless ball that flies.
	func add_visitor(visitor: Dictionary) -> RigidBody3D:
		var body := RigidBody3D.new()
		body.position = vector(visitor.at)
		body.can_sleep = false
		# It meets the case's shapes, on layer 1, and passes through other visitors.
		body.collision_layer = 2
		var shape: Shape3D = box(Vector3.ONE * visitor.size)
		if visitor.velocity != null:
			shape = SphereShape3D.new()
			shape.radius = visitor.size / 2
			body.gravity_scale = 0
			body.linear_velocity = vector(visitor.velocity)
		return add_body(body, shape)

	func add_body(body: PhysicsBody3D, shape: Shape3D) -> PhysicsBody3D:
		var holder := CollisionShape3D.new()
		holder.shape = shape
		body.add_child(holder)
		world.add_child(body)
		return body

	## Where a ray from above first meets the case's own shapes at [x, z], or null.
	func height_at(place: Array) -> Variant:
		var above := Vector3(place[0], 10, place[1])
		var ray := PhysicsRayQueryParameters3D.create(above, above + Vector3.DOWN * 20)
		ray.exclude = visitors.map(func(body: RigidBody3D) -> RID: return body.get_rid())
		var hit := world.find_world_3d().direct_space_state.intersect_ray(ray)
		return hit.position.y if hit else null

	func box(size: Vector3) -> BoxShape3D:
		var shape := BoxShape3D.new()
		shape.size = size
		return shape

	func vector(values: Array) -> Vector3:
		return Vector3(values[0], values[1], values[2])

	func listed(value: Vector3) -> Array:
		return [value.x, value.y, value.z]
