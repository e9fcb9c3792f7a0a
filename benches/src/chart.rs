//! The README's chart: a bar for each workload, on a logarithmic scale from the fastest peer.

const ROW: f64 = 19.0;
const TOP: f64 = 58.0;
const WIDTH: f64 = 760.0;
/// Where a ratio of one lies, and how far each doubling goes.
const EVEN: f64 = 370.0;
const DOUBLING: f64 = 80.0;

pub fn svg(ratios: &[(String, f64)]) -> String {
    let x = |ratio: f64| EVEN + DOUBLING * ratio.log2().clamp(-2.2, 4.3);
    let bottom = TOP + ROW * ratios.len() as f64;
    let grid = [0.5, 1.0, 2.0, 4.0, 8.0, 16.0].map(|ratio| {
        let x = x(ratio);
        let color = if ratio == 1.0 { "#444" } else { "#ddd" };
        format!(r#"<path d="M{x} {}V{bottom}" stroke="{color}"/><text x="{x}" y="{}" text-anchor="middle">{ratio}x</text>"#, TOP - 6.0, TOP - 11.0)
    });
    let bars = ratios.iter().enumerate().map(|(row, (name, ratio))| {
        let y = TOP + ROW * row as f64;
        let end = x(*ratio);
        let color = if *ratio < 1.0 { "#c8553d" } else { "#2a7f9e" };
        let left = end.min(EVEN);
        let width = (end - EVEN).abs();
        let label = end.max(EVEN) + 5.0;
        let baseline = y + 11.0;
        format!(
            r#"<text x="12" y="{baseline}">{name}</text><rect x="{left:.1}" y="{y}" width="{width:.1}" height="13" fill="{color}"/><text x="{label:.1}" y="{baseline}">{ratio:.1}x</text>"#
        )
    });
    let height = bottom + 10.0;
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" font-family="sans-serif" font-size="12" fill="#222">
<rect width="{WIDTH}" height="{height}" fill="#fff"/>
<text x="12" y="22" font-size="14" font-weight="bold">Speed of keyed-ecs over the fastest peer on each workload (one thread)</text>
{}
{}
</svg>
"##,
        grid.join("\n"),
        bars.collect::<Vec<_>>().join("\n")
    )
}
