"""Nineteen systems as simulation codes write them. Netgen made the meshes, which each system refines."""
