//! The game on the canvas of `web/index.html`.

use colony::ui::App;
use colony::{Result, SaveSlot, rules};
use eframe::wasm_bindgen::{JsCast, JsValue};
use eframe::web_sys::js_sys::{Array, Error, Reflect, global};
use eframe::web_sys::{self, Storage};
use egui::accesskit::Node;

/// Starts the game, or puts on the page why it cannot.
pub fn main() {
    wasm_bindgen_futures::spawn_local(async {
        let page = web_sys::window().and_then(|window| window.document()).expect("a page");
        let canvas = page.get_element_by_id("colony").expect("the page has the canvas");
        let start = |created: &eframe::CreationContext<'_>| {
            if page_asks_for_widgets() {
                created.egui_ctx.enable_accesskit();
            }
            let app = rules::new_game(1)
                .and_then(|world| App::new(&created.egui_ctx, Box::new(LocalStorage), world, 0));
            Ok(Box::new(Page(app.map_err(|error| error.to_string())?)) as _)
        };
        let runner = eframe::WebRunner::new();
        let status = page.get_element_by_id("status").expect("the page has the status line");
        match runner.start(canvas.unchecked_into(), Default::default(), Box::new(start)).await {
            Ok(()) => status.remove(),
            Err(error) => status
                .set_text_content(Some(&format!("The game cannot start: {}", describe(error)))),
        }
    });
}

struct Page(App);

impl eframe::App for Page {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.0.ui(ui);
    }

    /// A canvas hides its widgets from the page. A script that plays the game defines the global
    /// `widgets`, and finds there each one's role, name, value and corners.
    fn output_hook(&mut self, _: &egui::Context, output: &mut egui::FullOutput) {
        let Some(tree) = &output.platform_output.accesskit_update else { return };
        let widget = |node: &Node| {
            let label = tree.nodes.iter().find(|other| node.labelled_by().contains(&other.0));
            let name = node.label().or(label.and_then(|label| label.1.value()));
            let value = node.value().map(JsValue::from).or(node.numeric_value().map(JsValue::from));
            let corners =
                node.bounds().map(|own| [own.x0, own.y0, own.x1, own.y1].map(JsValue::from))?;
            let about = [format!("{:?}", node.role()).into(), name.into(), value.into()];
            Some(Array::from_iter(about.into_iter().chain(corners)))
        };
        let widgets = Array::from_iter(tree.nodes.iter().filter_map(|(_, node)| widget(node)));
        _ = Reflect::set(&global(), &"widgets".into(), &widgets);
    }
}

fn page_asks_for_widgets() -> bool {
    Reflect::has(&global(), &"widgets".into()).unwrap_or(false)
}

/// It holds text, so each byte is kept as one character.
struct LocalStorage;

impl LocalStorage {
    const KEY: &str = "colony.save";

    fn open() -> Result<Storage> {
        let storage = web_sys::window().and_then(|window| window.local_storage().ok()?);
        Ok(storage.ok_or("this browser lets the page store nothing")?)
    }
}

impl SaveSlot for LocalStorage {
    fn write(&self, file: &[u8]) -> Result {
        let text: String = file.iter().map(|&byte| char::from(byte)).collect();
        Ok(Self::open()?.set_item(Self::KEY, &text).map_err(describe)?)
    }

    fn read(&self) -> Result<Vec<u8>> {
        let text = Self::open()?.get_item(Self::KEY).map_err(describe)?;
        Ok(text.ok_or("no game has been saved yet")?.chars().map(|letter| letter as u8).collect())
    }
}

/// In one line, without the stack trace.
fn describe(error: JsValue) -> String {
    match error.dyn_ref::<Error>() {
        Some(error) if error.name() == "QuotaExceededError" => {
            "the browser's storage is full: clear this site's data, and save again".into()
        }
        Some(error) => error.message().into(),
        None => error.as_string().unwrap_or_else(|| format!("{error:?}")),
    }
}
