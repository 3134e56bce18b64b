// The 3D view: art and collider, with the error painted on.

const FLIGHT_MILLISECONDS = 500;
const NEUTRAL = new THREE.Color("#c9ced6");
const TOO_LARGE = new THREE.Color("#e5352b");
const TOO_SMALL = new THREE.Color("#1f6fe5");

class Viewer {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.renderer = new THREE.WebGLRenderer({
      canvas,
      antialias: true,
      preserveDrawingBuffer: true,
    });
    this.renderer.setPixelRatio(devicePixelRatio);
    this.camera = new THREE.PerspectiveCamera(35);
    this.controls = new THREE.OrbitControls(this.camera, canvas);
    this.art = new THREE.Group();
    this.collider = new THREE.Group();
    this.marker = new THREE.Mesh(
      new THREE.SphereGeometry(1),
      new THREE.MeshBasicMaterial({ color: "#ffc400", depthTest: false, transparent: true }),
    );
    this.marker.renderOrder = 2;
    this.bounds = new THREE.Box3();
    this.flight = 0;

    const sun = new THREE.DirectionalLight("white", 2);
    sun.position.set(0.4, 0.8, 1);
    this.camera.add(sun, sun.target);
    this.scene = new THREE.Scene();
    this.scene.background = new THREE.Color("#1b1f27");
    this.scene.add(
      this.camera,
      new THREE.AmbientLight("white", 1),
      this.art,
      this.collider,
      this.marker,
    );
    this.controls.addEventListener("change", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  /** @param {Stage | undefined} stage */
  show(stage) {
    for (const group of [this.art, this.collider]) {
      for (const { geometry, material } of /** @type {import("three").Mesh[]} */ (group.children)) {
        [geometry, material].flat().forEach((resource) => resource.dispose());
      }
      group.clear();
    }
    if (stage) {
      const [art, collider] = [painted(stage.art, 1), painted(stage.collider, 0.12)];
      const look = { vertexColors: true, flatShading: true, side: THREE.DoubleSide };
      const behind = { polygonOffset: true, polygonOffsetFactor: 2, polygonOffsetUnits: 4 };
      const marks = new THREE.BufferGeometry().setFromPoints(
        stage.marks.map((mark) => new THREE.Vector3(...mark)),
      );
      const dots = {
        color: TOO_LARGE,
        size: 5,
        sizeAttenuation: false,
        depthTest: false,
        transparent: true,
      };
      // Where no error is painted, as on an avatar, the art would hide a collider inside it.
      const through = stage.scale === 0 && { depthTest: false, transparent: true, opacity: 0.45 };
      this.art.add(
        new THREE.Mesh(art, new THREE.MeshLambertMaterial({ ...look, ...behind })),
        new THREE.Points(marks, new THREE.PointsMaterial(dots)),
      );
      this.collider.add(
        new THREE.Mesh(
          collider,
          new THREE.MeshLambertMaterial({ ...look, transparent: true, depthWrite: false }),
        ),
        new THREE.LineSegments(
          new THREE.EdgesGeometry(painted(stage.outline, 1), 5),
          new THREE.LineBasicMaterial({ color: "#19b37a", ...through }),
        ),
      );
      this.bounds.setFromObject(this.art).expandByObject(this.collider);
      const size = this.size();
      this.controls.target.copy(this.bounds.getCenter(new THREE.Vector3()));
      this.camera.position.set(0.9, 0.9, 1.4).multiplyScalar(size).add(this.controls.target);
      [this.camera.near, this.camera.far] = [size / 200, size * 50];
    }
    this.flyTo(null);
  }

  size() {
    return this.bounds.getSize(new THREE.Vector3()).length() || 1;
  }

  /** @param {Point | null} point */
  flyTo(point) {
    cancelAnimationFrame(this.flight);
    this.marker.visible = point !== null;
    if (point) {
      const target = this.marker.position.set(...point);
      this.marker.scale.setScalar(this.size() / 150);
      // From the point's own side, so that the model is not in the way.
      const side = target
        .clone()
        .sub(this.bounds.getCenter(new THREE.Vector3()))
        .setY(0)
        .normalize();
      const way = side.add(new THREE.Vector3(0.35, 0.8, 0.5)).setLength(1.1 * this.size());
      const [eye, from, start] = [
        this.camera.position.clone(),
        this.controls.target.clone(),
        performance.now(),
      ];
      const step = () => {
        const progress = Math.min((performance.now() - start) / FLIGHT_MILLISECONDS, 1);
        const share = progress * progress * (3 - 2 * progress);
        this.controls.target.lerpVectors(from, target, share);
        this.camera.position.lerpVectors(eye, target.clone().add(way), share);
        this.controls.update();
        this.flight = progress < 1 ? requestAnimationFrame(step) : 0;
      };
      step();
    }
    this.controls.update();
    this.draw();
  }

  draw() {
    const { clientWidth, clientHeight } = this.canvas;
    this.renderer.setSize(clientWidth, clientHeight, false);
    this.camera.aspect = clientWidth / clientHeight;
    this.camera.updateProjectionMatrix();
    this.renderer.render(this.scene, this.camera);
  }
}

/**
 * @param {Soup} soup
 * @param {number} opacity where there is no error
 */
function painted({ origin, step, corners, errors }, opacity) {
  const positions = Float32Array.from(
    corners,
    (corner, index) => origin[index % 3] + step * corner,
  );
  const [colours, colour] = [new Float32Array((corners.length / 3) * 4), new THREE.Color()];
  for (let corner = 0; corner < corners.length / 3; corner++) {
    const error = (errors[corner] ?? 0) / 100;
    const size = Math.abs(error);
    colour.lerpColors(NEUTRAL, error > 0 ? TOO_LARGE : TOO_SMALL, Math.sqrt(size));
    colours.set([colour.r, colour.g, colour.b, opacity + (0.95 - opacity) * size], 4 * corner);
  }
  return new THREE.BufferGeometry()
    .setAttribute("position", new THREE.BufferAttribute(positions, 3))
    .setAttribute("color", new THREE.BufferAttribute(colours, 4));
}
