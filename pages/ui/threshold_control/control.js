// Shows the row of `data.stops` that the slider points at. Nothing is computed here, and a drag never asks the server.

const MOST_PINS = 8;
const HINT = "Drag, use the arrow keys, or type a value.";
// Chart -> the [x, y] columns of its markers. With no y, a marker is a vertical line.
const MARKERS = {
  "precision-recall": [["recall", "precision"]],
  measures: [["place"], ["place", "precision"], ["place", "recall"], ["place", "f1"]],
  scores: [["place"]],
  roc: [["false_positive_rate", "recall"]],
  gains: [["flagged", "recall"]],
};
const PIN_COLUMNS = {
  threshold: "Threshold", tp: "Caught", fn: "Missed", fp: "False alarms", tn: "Passed",
  precision: "Precision", recall: "Recall", f1: "F1", cost: "Cost",
};
const RIVAL_COLUMNS = {
  threshold: "Threshold", alerts: "Alerts", tp: "Caught", fn: "Missed",
  precision: "Precision", recall: "Recall", false_positive_rate: "False-positive rate",
};

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 }).format;
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 4 }).format;
const decimal = (value) => value.toFixed(3);
const FORMATS = {
  tp: whole, fp: whole, fn: whole, tn: whole, alerts: whole, f1: decimal, f_beta: decimal, mcc: decimal,
  cost: (value) => (value >= 1e6 ? compact(value) : value >= 100 ? whole(value) : String(+value.toPrecision(3))),
};

// A share just short of all or none gets the digits that it takes to show that.
function percent(share) {
  const gap = 100 * Math.min(share, 1 - share);
  return `${(100 * share).toFixed(gap > 0 && gap < 1 ? Math.min(Math.max(Math.ceil(-Math.log10(gap)), 2), 5) : 1)}%`;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));

function loadPlotly(src) {
  window.linearlabPlotly ??= new Promise((resolve, onerror) => {
    document.head.append(element("script", { src, onerror, onload: () => resolve(window.Plotly) }));
  });
  return window.linearlabPlotly;
}

class Dial {
  constructor(root) {
    this.root = root;
    this.slider = root.querySelector("input[type=range]");
    this.typed = root.querySelector("input[type=text]");
    this.slider.oninput = () => this.move(this.data.stops.threshold[this.slider.valueAsNumber]);
    // Keys repeat, so their report waits a moment; but never past a click elsewhere, which could outrun it.
    this.slider.onchange = () => this.report(this.isKeyed ? 150 : 0);
    this.slider.addEventListener("keydown", () => (this.isKeyed = true));
    this.slider.addEventListener("pointerdown", () => (this.isKeyed = false));
    this.slider.addEventListener("blur", () => this.timer && this.report());
    // A drag that ends where it began fires no change.
    this.slider.addEventListener("pointerup", () => this.awaited === "unreported" && this.report());
    this.typed.onchange = () => this.type(this.typed.value.trim());
    this.typed.onfocus = () => this.typed.select();
    root.querySelector(".dial-pin").onclick = () => this.pin();
    for (const button of this.all("[data-cell]")) {
      button.onclick = () => this.setTriggerValue("cell", button.dataset.cell);
    }
  }

  all(selector) {
    return [...this.root.querySelectorAll(selector)];
  }

  // The server's state wins, unless the hand has moved since the last report that the server has answered.
  receive({ data, setStateValue, setTriggerValue }) {
    const { id, threshold, byHand, pins, answered } = data;
    if (this.view?.id !== id) clearTimeout(this.timer);
    if (this.view?.id !== id || [null, answered].includes(this.awaited)) {
      Object.assign(this, { view: { id, threshold, byHand, pins }, awaited: null });
    }
    Object.assign(this, { data, setStateValue, setTriggerValue });
    this.root.dataset.layout = data.layout;
    for (const figure of this.all("[data-chart]")) figure.hidden = !(figure.dataset.chart in data.charts);
    this.charts ??= this.all("[data-chart]:not([hidden])").map((figure) => new Chart(figure, this));
    this.slider.max = data.stops.threshold.length - 1;
    for (const node of this.all("[data-word]")) node.textContent = node.title = data.words[node.dataset.word];
    this.root.querySelector(".dial-nothing").textContent = percent(data.flagNothing);
    for (const button of this.all("[data-cell]")) {
      Object.assign(button, { disabled: !data.hasRows, title: data.hasRows ? "Show these rows" : "" });
    }
    this.drawTicks();
    this.drawPins();
    this.draw();
    loadPlotly(data.plotly).then((Plotly) => this.charts.forEach((chart) => chart.plot(Plotly)));
  }

  move(threshold) {
    Object.assign(this.view, { threshold, byHand: true });
    this.awaited = "unreported";
    this.draw();
  }

  // A value that is not a stop is counted by the server, so that nothing is ever interpolated.
  type(text) {
    const value = text.endsWith("%") ? Number(`${text.slice(0, -1).trim()}e-2`) : Number(text || NaN);
    const { isProbability, sign } = this.data;
    const isValid = isProbability ? (value >= 0 && value <= 1) || this.stopOf(value * sign) >= 0 : Number.isFinite(value);
    this.typed.setAttribute("aria-invalid", !isValid);
    if (!isValid) return this.say("", `Type a number${isProbability ? " from 0 to 1, such as 0.25 or 25%" : ""}.`);
    this.move(value * this.data.sign);
    this.report();
  }

  pin() {
    const { threshold, pins, byHand } = this.view;
    const others = pins.filter((pin) => pin.threshold !== threshold).slice(1 - MOST_PINS);
    this.change({ pins: [...others, { threshold, name: (!byHand && this.data.rule?.name) || "By hand" }] });
  }

  change(changes) {
    Object.assign(this.view, changes);
    this.drawPins();
    this.draw();
    this.report();
  }

  report(delay = 0) {
    clearTimeout(this.timer);
    const report = (this.awaited = `${Date.now()}-${Math.random()}`);
    const send = () => {
      this.timer = null;
      this.setStateValue("view", { ...this.view, report });
    };
    if (delay) this.timer = setTimeout(send, delay);
    else send();
  }

  text(name, stop, { stops, sign } = this.data) {
    const value = stops?.[name][stop];
    if (value == null) return "–";
    return name === "threshold" ? String(value * sign) : (FORMATS[name] ?? percent)(value);
  }

  stopOf(threshold) {
    return this.data.stops.threshold.indexOf(threshold);
  }

  say(strong, plain) {
    const status = this.root.querySelector(".dial-status");
    if (status.textContent !== strong + plain) status.replaceChildren(element("span", {}, element("b", {}, strong), plain));
  }

  draw() {
    const { view, data, slider } = this;
    const stop = this.stopOf(view.threshold);
    this.root.classList.toggle("dial-waiting", stop < 0);
    if (stop < 0) return this.say("", "Counting…");
    slider.value = stop;
    slider.style.setProperty("--at", `calc(11px + (100% - 22px) * ${stop / slider.max})`);
    slider.setAttribute("aria-valuetext", this.text("threshold", stop));
    // A reply from the server must not overwrite a value that is half typed.
    if (this.shown !== view.threshold || document.activeElement !== this.typed) {
      this.typed.value = this.text("threshold", stop);
      this.typed.removeAttribute("aria-invalid");
    }
    this.shown = view.threshold;
    for (const node of this.all("[data-figure]")) node.textContent = this.text(node.dataset.figure, stop);
    this.drawRivals(stop);
    const rule = view.byHand ? null : data.rule;
    if (rule?.guarantee) this.say(...rule.guarantee.split(/(?<=\.)(?= )/, 2));
    else this.say("", rule?.reason ?? `${view.byHand ? "Set by hand" : "The rule gives no threshold"}. ${HINT}`);
    this.root.classList.toggle("dial-gliding", !view.byHand);
    this.charts.forEach((chart) => chart.mark());
  }

  // The stops crowd where the counts change, so each tick is the shortest value near an even spacing.
  drawTicks() {
    const last = Number(this.slider.max);
    const count = Math.min(this.root.clientWidth < 560 ? 4 : 7, last);
    const ticks = Array.from({ length: count }, (_, tick) => {
      const [middle, reach] = [Math.round(((tick + 0.5) * last) / count), Math.floor(last / count / 4)];
      const near = Array.from({ length: 2 * reach + 1 }, (_, step) => middle + (step % 2 ? -1 : 1) * Math.ceil(step / 2));
      const digits = (stop) => this.data.stops.threshold[stop].toExponential().indexOf("e");
      const stop = near.reduce((best, other) => (digits(other) < digits(best) ? other : best));
      return element("span", { style: `left: ${(100 * stop) / last}%` }, this.text("threshold", stop));
    });
    this.root.querySelector(".dial-ticks").replaceChildren(...ticks);
  }

  drawRivals(stop) {
    const rows = (this.data.rivals ?? []).map((rival) => {
      const name = element("span", {}, element("i", { style: `background: ${rival.colour}` }), rival.name);
      const cells = Object.keys(RIVAL_COLUMNS).map((column) => this.text(column, stop, rival));
      return row("td", [name, rival.stops ? cells[0] : "on another scale", ...cells.slice(1)]);
    });
    if (!rows.length) return;
    this.root.querySelector(".dial-rivals table").replaceChildren(row("th", ["", ...Object.values(RIVAL_COLUMNS)]), ...rows);
  }

  drawPins() {
    const { pins } = this.view;
    const holder = this.root.querySelector(".dial-pins");
    holder.hidden = !pins.length;
    if (!pins.length) return holder.firstChild.replaceChildren();
    const figures = (stop) => Object.keys(PIN_COLUMNS).map((name) => this.text(name, stop));
    const pinned = pins.map((pin, index) => {
      const goTo = () => this.change({ threshold: pin.threshold, byHand: true });
      const unpin = () => this.change({ pins: pins.filter((other) => other !== pin) });
      return row("td", [
        element("button", { onclick: goTo, title: "Go back to this threshold" }, `${index + 1} · ${pin.name}`),
        ...figures(this.stopOf(pin.threshold)),
        element("button", { onclick: unpin, ariaLabel: `Remove ${index + 1}` }, "✕"),
      ]);
    });
    const head = row("th", ["", ...Object.values(PIN_COLUMNS), ""]);
    const live = Object.keys(PIN_COLUMNS).map((name) => {
      const cell = element("span", {});
      cell.dataset.figure = name;
      return cell;
    });
    holder.firstChild.replaceChildren(head, ...pinned, row("td", ["Now", ...live, ""]));
  }
}

// The markers are laid over the plot, because moving them costs far less than redrawing it.
class Chart {
  constructor(figure, dial) {
    Object.assign(this, { dial, name: figure.dataset.chart });
    this.plotted = element("div", { className: "dial-plot" });
    this.marks = element("div", {});
    figure.append(this.plotted, this.marks);
  }

  async plot(Plotly) {
    const { id, charts } = this.dial.data;
    const color = getComputedStyle(this.dial.root).color;
    if (this.drawn === id + color) return;
    const isFirst = !this.drawn;
    this.drawn = id + color;
    const { data, layout } = structuredClone(charts[this.name]);
    const font = { color, size: 11.5, family: getComputedStyle(this.dial.root).fontFamily };
    const modebar = { bgcolor: "transparent", color: "#8691a0", activecolor: color };
    await Plotly.react(this.plotted, data, { ...layout, height: undefined, font, modebar }, {
      displaylogo: false,
      showSendToCloud: false,
      modeBarButtons: [["toImage", "resetScale2d"]],
      toImageButtonOptions: { format: "svg", filename: this.name },
    });
    if (isFirst) {
      this.plotted.on("plotly_afterplot", () => this.mark());
      this.watcher = new ResizeObserver(() => this.plotted.offsetWidth && Plotly.Plots.resize(this.plotted));
      this.watcher.observe(this.plotted);
    }
    this.mark();
  }

  mark() {
    const { xaxis, yaxis } = this.plotted._fullLayout ?? {};
    if (!xaxis) return;
    const { view, data } = this.dial;
    const pixel = (axis, value) => axis._offset + Math.max(0, Math.min(axis.l2p(value), axis._length));
    const wanted = data.rivals?.map((rival) => [view.threshold, MARKERS[this.name][0], "", rival]) ?? [
      ...MARKERS[this.name].map((columns) => [view.threshold, columns, ""]),
      ...view.pins.map((pin, index) => [pin.threshold, MARKERS[this.name][0], String(index + 1)]),
    ];
    while (this.marks.children.length > wanted.length) this.marks.lastChild.remove();
    wanted.forEach(([threshold, [across, up], label, { stops, colour = "" } = data], index) => {
      const className = `dial-mark dial-${label ? "flag" : up ? "dot" : "rule"}`;
      const { style } = this.marks.children[index] ?? this.marks.appendChild(element("div", { className }, label));
      const stop = this.dial.stopOf(threshold);
      const [x, y] = [stops?.[across][stop], up ? stops?.[up][stop] : 0];
      style.background = colour;
      style.visibility = x == null || y == null ? "hidden" : "";
      style.translate = `${pixel(xaxis, x ?? 0)}px ${up ? pixel(yaxis, y ?? 0) : yaxis._offset + (label ? 16 : 0)}px`;
      if (!up && !label) style.height = `${yaxis._length}px`;
    });
  }

  remove() {
    this.watcher?.disconnect();
    window.Plotly?.purge(this.plotted);
  }
}

export default function (component) {
  const root = component.parentElement.querySelector(".dial");
  const dial = (root.dial ??= new Dial(root));
  dial.receive(component);
  return () => dial.charts.forEach((chart) => chart.remove());
}
