//! Prints the height of `assets/hero.mesh`, which is a plain array of vertices.

lpak_reader::mount_before_main!();

#[derive(Clone, Copy, bytemuck::AnyBitPattern)]
#[repr(C)]
struct Vertex {
    position: [f32; 3],
    color: [u8; 4],
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = lpak_reader::fs::read("assets/hero.mesh")?;
    // From a pack, these are the mapped pages themselves.
    let vertices: &[Vertex] = bytes.cast()?;
    let height = vertices.iter().map(|vertex| vertex.position[1]).fold(0.0, f32::max);
    println!("{} vertices, {height} high", vertices.len());
    Ok(())
}
