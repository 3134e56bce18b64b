using System.Text.RegularExpressions;
using UnityEditor;
using UnityEngine;

namespace Forge
{
    /// <summary>Turns the nodes that `forge cook --target unity` adds to a model into components.</summary>
    sealed class ColliderImporter : AssetPostprocessor
    {
        const string MenuPath = "GameObject/forge/Make Colliders";
        static readonly Regex Shape = new Regex("^(UCX|UBX|USP|UCP)_|_ComplexCollision$");
        static readonly Regex Body = new Regex(@"^UBODY_(kinematic|dynamic)(?:_(\d+)mg)?");

        public override uint GetVersion() => 1;

        void OnPostprocessModel(GameObject model) => Convert(model);

        // A GLB is imported by another package, for which Unity does not call OnPostprocessModel.
        [MenuItem(MenuPath)]
        static void ConvertSelection()
        {
            foreach (GameObject model in Selection.gameObjects)
            {
                Undo.RegisterFullObjectHierarchyUndo(model, "Make Colliders");
                Convert(model);
            }
        }

        static void Convert(GameObject model)
        {
            foreach (Transform node in model.GetComponentsInChildren<Transform>(true))
            {
                Match shape = Shape.Match(node.name);
                if (shape.Success && node.TryGetComponent(out MeshFilter filter) && !node.TryGetComponent(out Collider _))
                {
                    AddCollider(node.gameObject, shape.Groups[1].Value, filter.sharedMesh);
                    Object.DestroyImmediate(node.GetComponent<MeshRenderer>());
                    Object.DestroyImmediate(filter);
                }
                Match body = Body.Match(node.name);
                if (body.Success && node.parent != null && !node.parent.TryGetComponent(out Rigidbody _))
                {
                    AddBody(node, body);
                }
            }
        }

        // forge writes each primitive in its node's own axes, so its bounds are its size.
        static void AddCollider(GameObject node, string prefix, Mesh mesh)
        {
            Vector3 centre = mesh.bounds.center;
            Vector3 size = mesh.bounds.size;
            int longest = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
            if (prefix == "UBX")
            {
                var box = node.AddComponent<BoxCollider>();
                box.center = centre;
                box.size = size;
            }
            else if (prefix == "USP")
            {
                var sphere = node.AddComponent<SphereCollider>();
                sphere.center = centre;
                sphere.radius = size[longest] / 2;
            }
            else if (prefix == "UCP")
            {
                var capsule = node.AddComponent<CapsuleCollider>();
                capsule.center = centre;
                capsule.direction = longest;
                capsule.height = size[longest];
                capsule.radius = size[(longest + 1) % 3] / 2;
            }
            else
            {
                var collider = node.AddComponent<MeshCollider>();
                collider.convex = prefix == "UCX";
                collider.sharedMesh = mesh;
            }
        }

        // The marker stands at the centre of mass, which a Rigidbody takes in its own axes and without its scale.
        static void AddBody(Transform marker, Match name)
        {
            var body = marker.parent.gameObject.AddComponent<Rigidbody>();
            body.isKinematic = name.Groups[1].Value == "kinematic";
            if (name.Groups[2].Success)
            {
                body.mass = float.Parse(name.Groups[2].Value) / 1e6f;
                body.automaticCenterOfMass = false;
                body.centerOfMass = marker.parent.InverseTransformDirection(marker.position - marker.parent.position);
            }
        }
    }
}
