// Loading the clips and sounds, playing them, and timing each frame.
"use strict";

const MOVIE_TYPES = {
  mp4: 'video/mp4; codecs="avc1.4D401F, mp4a.40.2"',
  webm: 'video/webm; codecs="vp8, opus"',
};
const LOADS_AT_ONCE = 4;
const LOAD_ATTEMPTS = 4;

class Player {
  constructor() {
    // One element plays everything, since Safari allows sound element by element.
    this.video = Object.assign(document.createElement("video"), { playsInline: true });
    this.video.disablePictureInPicture = true;
    const canPlay = (format) => this.video.canPlayType(MOVIE_TYPES[format]);
    this.format = Object.keys(MOVIE_TYPES).find(canPlay);
    this.addresses = new Map();
  }

  get isAble() {
    return Boolean(this.format && this.video.requestVideoFrameCallback);
  }

  movie(clip) {
    return `movies/${clip}.${this.format}`;
  }

  /** Fetch whole files, so that no trial waits for the network. */
  async preload(paths, onProgress = () => {}) {
    const waiting = [...new Set(paths)];
    const total = waiting.length;
    let done = 0;
    const work = async () => {
      while (waiting.length) {
        const path = waiting.shift();
        // A page that was opened from a disk may play its files, but not fetch them.
        this.addresses.set(path, location.protocol === "file:" ? path : await download(path));
        onProgress({ done: ++done, total });
      }
    };
    await Promise.all(Array.from({ length: LOADS_AT_ONCE }, work));
  }

  /** Get a file ready to start at once. */
  async cue(path, { loop = false } = {}) {
    Object.assign(this.video, { src: this.addresses.get(path), preload: "auto", loop });
    await this.until("canplaythrough");
  }

  async start() {
    try {
      await this.video.play();
    } catch (error) {
      if (error.name !== "NotAllowedError") throw error;
      const shown = [...document.getElementById("stage").children];
      await message(SCRIPT.settings.consent.go_on); // this browser wants a key first
      show(...shown);
      await this.video.play();
    }
  }

  async playSound(path) {
    await this.cue(path);
    await Promise.all([this.until("ended"), this.start()]);
  }

  /**
   * Play the clip that was cued. Return when it began and ended, by performance.now(), and the
   * seconds from its beginning to each frame. A frame that the browser never showed has null.
   */
  async playClip({ frames: nFrames, fps }, width) {
    const frames = Array(nFrames).fill(null);
    const began = await new Promise(requestAnimationFrame);
    frames[0] = 0;
    let request;
    const note = (_, { mediaTime, expectedDisplayTime }) => {
      const number = Math.round(mediaTime * fps);
      if (number < nFrames) frames[number] ??= Math.round(10 * (expectedDisplayTime - began)) / 1e4;
      request = this.video.requestVideoFrameCallback(note);
    };
    request = this.video.requestVideoFrameCallback(note);
    this.video.style.width = `${width}px`;
    show(this.video);
    await Promise.all([this.until("ended"), this.start()]);
    this.video.cancelVideoFrameCallback(request);
    show();
    return { began, ended: performance.now(), frames };
  }

  until(event) {
    return new Promise((resolve, reject) => {
      this.video.addEventListener(event, resolve, { once: true });
      this.video.onerror = () => reject(new Error(`Playing failed: ${this.video.error.message}`));
    });
  }
}

/** Return an address for a copy of a file in the browser's memory. */
async function download(path) {
  for (let attempt = 1; ; attempt++) {
    try {
      const response = await fetch(path);
      if (!response.ok) throw new Error(`${path}: ${response.status}`);
      const type = `${path.endsWith(".wav") ? "audio" : "video"}/${path.split(".").pop()}`;
      return URL.createObjectURL(new Blob([await response.blob()], { type }));
    } catch (error) {
      if (attempt === LOAD_ATTEMPTS) throw error;
      await sleep(attempt);
    }
  }
}
