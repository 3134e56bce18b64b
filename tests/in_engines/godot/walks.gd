extends SceneTree
## Takes the same seeded walks on a cooked level's art and on its colliders, and prints where each
## ended and what a tick cost, as JSON. The file and the number of walks follow `--`.

const RADIUS := 0.3
const HEIGHT := 1.7
## In m/s, for two seconds.
const SPEED := 2.5
const TICKS := 120
## Two contacts with walls whose normals have a lower cosine than this are with different faces.
const SAME_WALL := 0.9995


func _initialize() -> void:
	var arguments := OS.get_cmdline_user_args()
	var document := GLTFDocument.new()
	var state := GLTFState.new()
	document.append_from_file(arguments[0], state)
	var level := document.generate_scene(state)
	var on_colliders := add_world()
	on_colliders.add_child(level)
	var on_art := add_world()
	await physics_frame
	var bounds := add_art(level, on_art)
	await physics_frame
	await physics_frame

	var starts := find_starts(on_art, bounds, int(arguments[1]))
	var outcome := {}
	outcome.art = await take_walks(on_art, starts)
	outcome.colliders = await take_walks(on_colliders, starts)
	print(JSON.stringify(outcome))
	quit()


func add_world() -> SubViewport:
	var world := SubViewport.new()
	world.own_world_3d = true
	root.add_child(world)
	return world


## Each surface stops a walker from the sides that it is drawn from. Returns the box round them all.
func add_art(level: Node, world: SubViewport) -> AABB:
	var bounds := AABB()
	var body := StaticBody3D.new()
	for instance: MeshInstance3D in level.find_children("*", "MeshInstance3D", true, false):
		var box := instance.global_transform * instance.get_aabb()
		bounds = bounds.merge(box) if bounds.has_surface() else box
		for surface in instance.mesh.get_surface_count():
			var arrays := instance.mesh.surface_get_arrays(surface)
			var corners := PackedVector3Array()
			for index: int in arrays[Mesh.ARRAY_INDEX]:
				corners.append(instance.global_transform * arrays[Mesh.ARRAY_VERTEX][index])
			if instance.global_basis.determinant() < 0:
				corners.reverse()
			var material: BaseMaterial3D = instance.get_active_material(surface)
			var holder := CollisionShape3D.new()
			holder.shape = ConcavePolygonShape3D.new()
			holder.shape.set_faces(corners)
			holder.shape.backface_collision = material and material.cull_mode == material.CULL_DISABLED
			body.add_child(holder)
	world.add_child(body)
	return bounds


## Places on level floors that have room for the walker, each with a heading.
func find_starts(world: SubViewport, bounds: AABB, count: int) -> Array:
	var space := world.find_world_3d().direct_space_state
	var room := PhysicsShapeQueryParameters3D.new()
	room.shape = capsule()
	var starts := []
	seed(1)
	for attempt in 200 * count:
		var from := bounds.position + bounds.size * Vector3(randf(), randf(), randf())
		var hit := space.intersect_ray(PhysicsRayQueryParameters3D.create(from, from + Vector3.DOWN * 2))
		if hit and hit.normal.y > 0.99 and starts.size() < count:
			room.transform.origin = hit.position + Vector3.UP * (HEIGHT / 2 + 0.05)
			if space.intersect_shape(room, 1).is_empty():
				starts.append([room.transform.origin, Vector3.RIGHT.rotated(Vector3.UP, TAU * randf())])
	return starts


func capsule() -> CapsuleShape3D:
	var shape := CapsuleShape3D.new()
	shape.radius = RADIUS
	shape.height = HEIGHT
	return shape


## As Godot's own template for a character moves. A walk is snagged if it meets more than one plain,
## upright wall.
func take_walks(world: SubViewport, starts: Array) -> Dictionary:
	var walks := []
	for start: Array in starts:
		var body := CharacterBody3D.new()
		var holder := CollisionShape3D.new()
		holder.shape = capsule()
		body.add_child(holder)
		body.collision_layer = 0
		body.position = start[0]
		world.add_child(body)
		walks.append({"body": body, "heading": start[1], "wall": null, "is_snagged": false})
	var microseconds := 0
	for tick in TICKS:
		await physics_frame
		for walk: Dictionary in walks:
			var body: CharacterBody3D = walk.body
			var falling := 0.0 if body.is_on_floor() else body.velocity.y - 9.8 / 60
			body.velocity = walk.heading * SPEED + Vector3.UP * falling
			var before := Time.get_ticks_usec()
			body.move_and_slide()
			microseconds += Time.get_ticks_usec() - before
			note_walls(walk)
	var describe := func(walk: Dictionary) -> Dictionary:
		var end: Vector3 = walk.body.position
		return {"end": [end.x, end.y, end.z], "met_wall": walk.wall != null, "is_snagged": walk.is_snagged}
	return {"walks": walks.map(describe), "tick_seconds": microseconds / 1e6 / TICKS}


func note_walls(walk: Dictionary) -> void:
	var body: CharacterBody3D = walk.body
	for index in body.get_slide_collision_count():
		var collision := body.get_slide_collision(index)
		for contact in collision.get_collision_count():
			var normal := collision.get_normal(contact)
			if normal.y < cos(body.floor_max_angle):
				if walk.wall == null:
					walk.wall = normal
				if absf(normal.y) > 0.03 or normal.dot(walk.wall) < SAME_WALL:
					walk.is_snagged = true
