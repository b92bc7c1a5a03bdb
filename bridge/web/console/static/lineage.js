// The graph works without this. It brings the dataset into view, zooms and pans, and lights the paths through a box.
"use strict";

const ZOOM_STEP = 1.25;
const LARGEST = 2;
// The picture opens no smaller than this, so that its names can be read.
const LEGIBLE = 0.75;
const DRAG_PIXELS = 4;

function centreOn(canvas, box) {
  const outer = canvas.getBoundingClientRect();
  const inner = box.getBoundingClientRect();
  canvas.scrollLeft += inner.x + inner.width / 2 - outer.x - outer.width / 2;
  canvas.scrollTop += inner.y + inner.height / 2 - outer.y - outer.height / 2;
}

function offerZoom(canvas, buttons) {
  const svg = canvas.querySelector("svg");
  const { width, height } = svg.viewBox.baseVal;
  const scale = () => svg.width.baseVal.value / width;
  const fitting = () =>
    Math.min(1, (canvas.offsetWidth - 2) / width, (parseFloat(getComputedStyle(canvas).maxHeight) - 2) / height);

  // What lies under the point stays there. Without one, that is the middle.
  function zoom(wanted, point) {
    const frame = canvas.getBoundingClientRect();
    const [x, y] = point ?? [frame.x + frame.width / 2, frame.y + frame.height / 2];
    const before = svg.getBoundingClientRect();
    const next = Math.min(LARGEST, Math.max(fitting(), wanted));
    svg.setAttribute("width", width * next);
    svg.setAttribute("height", height * next);
    const after = svg.getBoundingClientRect();
    canvas.scrollLeft += after.x + ((x - before.x) / before.width) * after.width - x;
    canvas.scrollTop += after.y + ((y - before.y) / before.height) * after.height - y;
  }

  buttons.hidden = false;
  for (const [name, factor] of [["in", ZOOM_STEP], ["out", 1 / ZOOM_STEP], ["fit", 0]]) {
    buttons.querySelector(`[data-zoom="${name}"]`).addEventListener("click", () => zoom(scale() * factor));
  }
  // A pinch on a trackpad comes as the wheel with Ctrl.
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(scale() * Math.exp(-Math.max(-30, Math.min(30, event.deltaY)) / 130), [event.clientX, event.clientY]);
  }, { passive: false });

  let scalePerSpan = 0;
  for (const name of ["touchstart", "touchmove"]) {
    canvas.addEventListener(name, (event) => {
      if (event.touches.length !== 2) return;
      if (event.cancelable) event.preventDefault();
      const [one, other] = event.touches;
      const span = Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
      if (name === "touchstart") scalePerSpan = scale() / span;
      zoom(scalePerSpan * span, [(one.clientX + other.clientX) / 2, (one.clientY + other.clientY) / 2]);
    }, { passive: false });
  }
  zoom(LEGIBLE);
}

// For a mouse. A finger scrolls by itself.
function offerDragging(canvas) {
  let last = null;
  let travelled = 0;
  canvas.addEventListener("dragstart", (event) => event.preventDefault());
  canvas.addEventListener("pointerdown", (event) => {
    last = event.pointerType === "mouse" && event.button === 0 && event.target.closest("svg") ? event : null;
    travelled = 0;
  });
  window.addEventListener("pointerup", () => {
    last = null;
  });
  window.addEventListener("pointermove", (event) => {
    if (!last) return;
    const [x, y] = [last.clientX - event.clientX, last.clientY - event.clientY];
    canvas.scrollBy(x, y);
    travelled += Math.hypot(x, y);
    last = event;
  });
  // A drag that ends on a box does not open it. A click by the keyboard has no detail.
  canvas.addEventListener("click", (event) => {
    if (event.detail && travelled > DRAG_PIXELS) event.preventDefault();
  });
}

function lightPathsThrough(canvas, box) {
  const wires = [...canvas.querySelectorAll(".wire")];
  const lit = new Set();
  for (const [near, far] of box ? [["source", "target"], ["target", "source"]] : []) {
    // A Set's loop also visits what is added on the way.
    const reached = new Set([box.dataset.dataset]);
    for (const dataset of reached) {
      lit.add(dataset);
      for (const wire of wires.filter((each) => each.dataset[near] === dataset)) {
        lit.add(wire);
        reached.add(wire.dataset[far]);
      }
    }
  }
  canvas.classList.toggle("tracing", Boolean(box));
  for (const part of canvas.querySelectorAll(".wire, .box")) {
    part.classList.toggle("lit", lit.has(part.dataset.dataset ?? part));
  }
}

for (const canvas of document.querySelectorAll(".canvas")) {
  offerZoom(canvas, document.querySelector(".zoom"));
  offerDragging(canvas);
  centreOn(canvas, canvas.querySelector(".centre"));
  for (const name of ["mouseover", "focusin"]) {
    canvas.addEventListener(name, (event) => lightPathsThrough(canvas, event.target.closest(".box")));
  }
  for (const name of ["mouseleave", "focusout"]) {
    canvas.addEventListener(name, () => lightPathsThrough(canvas, null));
  }
}
