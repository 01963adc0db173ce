// A clip's words at their times, over its traces, and the playing of them.
const TIMELINE = { width: 960, top: 16, bottom: 62, height: 76, mostSeconds: 6 };
const player = html("video", { playsinline: "" });
let latestPlay = 0;

// The part of a recording's frame that holds its window, as CSS.
function roundTheWindow({ corners, size }) {
  const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => 100 * corner[axis] / size[axis]));
  return `rect(${Math.min(...ys)}% ${Math.max(...xs)}% ${Math.max(...ys)}% ${Math.min(...xs)}%)`;
}

function makeTimeline(card) {
  const { width, top, bottom, height, mostSeconds } = TIMELINE;
  const words = card.clip.words;
  const length = Math.max(card.seconds, words.at(-1)?.[2] ?? 0);
  const span = Math.min(length, mostSeconds);
  const chart = svg("svg", { class: "timeline", viewBox: `0 0 ${width} ${height}` });
  const cursor = svg("line", { class: "cursor", y1: 0, y2: bottom, visibility: "hidden" });
  const slider = length > span && html("input", {
    type: "range", min: 0, max: length - span + 0.1, step: 0.1, "aria-label": `Time in ${card.name}`,
    oninput: () => showFrom(+slider.value),
  });
  let from = 0;
  const x = (time) => (time - from) / span * width;
  const isShown = (start, end) => end > from && start < from + span;
  const box = (start, end, attributes) =>
    svg("rect", { x: x(start), width: x(end) - x(start), y: 0.5, height: bottom, ...attributes });

  function tracePoints(hexadecimal) {
    const points = [];
    const stop = Math.min(hexadecimal.length / 2, (from + span) * sheet.rate + 1);
    for (let step = Math.floor(from * sheet.rate); step < stop; step++) {
      const share = parseInt(hexadecimal.slice(2 * step, 2 * step + 2), 16) / 255;
      points.push([x((step + 0.5) / sheet.rate), bottom - share * (bottom - top)]);
    }
    return points;
  }

  function drawWord([text, start, end]) {
    const caption = `${text}, ${start.toFixed(2)}–${end.toFixed(2)} s`;
    const playable = {
      role: "button", tabindex: 0, "aria-label": `Play ${caption}`,
      onclick: () => play(start, end),
      onkeydown: (event) => { if (event.key === "Enter" || event.key === " ") { event.preventDefault(); play(start, end); } },
    };
    const room = x(end) - x(start) - 2;
    const squeezed = 7 * text.length > room && { textLength: Math.max(room, 1), lengthAdjust: "spacingAndGlyphs" };
    return svg("g", { class: vocabulary.has(text) ? "word known" : "word", ...playable },
      svg("title", {}, caption), box(start, end), svg("text", { x: x((start + end) / 2), y: 13, ...squeezed }, text));
  }

  function showFrom(time) {
    from = Math.max(0, Math.min(time, length - span));
    if (slider) slider.value = from;
    const sound = tracePoints(card.loudness ?? "");
    const ticks = [];
    for (let tick = Math.ceil(2 * from) / 2; tick < from + span; tick += 0.5) {
      ticks.push(svg("path", { d: `M${x(tick)} ${bottom}v10`, stroke: "#555" }),
        svg("text", { class: "tick", x: x(tick) + 3, y: height - 2 }, `${tick} s`));
    }
    const gaps = [...card.gaps, [card.seconds, length]].filter((gap) => isShown(...gap));
    chart.replaceChildren();
    fill(chart, {}, [
      sound.length > 0 && svg("polygon", { class: "sound", points: [sound[0][0], bottom, ...sound.flat(), sound.at(-1)[0], bottom] }),
      svg("polyline", { class: "lips", points: tracePoints(card.movement).flat() }),
      gaps.map((gap) => box(...gap, { class: "gap" })),
      words.filter(([, start, end]) => isShown(start, end)).map(drawWord), ticks, cursor]);
  }

  async function play(start, end) {
    const own = ++latestPlay;
    const video = await ask("play", { name: card.name, start, end });
    if (!video || own !== latestPlay) return;
    chart.closest("article")?.querySelector(".crops").append(player);
    player.src = video.src;
    player.currentTime = video.isWhole ? start - video.zero : 0;
    player.style.objectViewBox = video.isWhole ? roundTheWindow(card) : "";
    player.play().catch(() => {});  // it is refused only when the next word has taken its place
    (function follow() {
      const time = video.zero + player.currentTime;
      if (own === latestPlay && video.isWhole && time >= end) player.pause();
      const isOver = own !== latestPlay || player.paused;
      fill(cursor, { x1: x(time), x2: x(time), visibility: isOver ? "hidden" : "visible" }, []);
      if (!isOver) requestAnimationFrame(follow);
    })();
  }

  function choose(start, end) {
    if (start < from || end > from + span) showFrom(start - 1);
    play(start, end);
  }

  const doubtful = card.doubts.find((doubt) => doubt.at !== null)?.at;
  showFrom((doubtful ?? words[card.shown[0]]?.[1] ?? 0) - 1);
  const playAll = html("button", { onclick: () => play(from, from + span) },
    slider ? "▶ Play this stretch" : "▶ Play all");
  const isSilent = !card.loudness && html("span", { class: "note" },
    card.loudness === null ? "eigenlips review draws its sound." : "It has no sound that can be read.");
  return { node: html("div", {}, chart, html("div", { class: "row screen" }, playAll, slider, isSilent)), choose };
}
