// The sitting as a jsPsych timeline. SCRIPT has its orders, texts and answer screens.
"use strict";

const HEADPHONE_ATTEMPTS = 2;
const MOST_WAITING = 30_000; // bytes: a closing tab can send 64 KiB, with the order and the texts

/** A jsPsych plugin whose trial is one part of the sitting. */
class PartPlugin {
  static info = { name: "eigenlips", version: SCRIPT.version, parameters: {}, data: {} };

  async trial(_, { part }) {
    await part.run();
    if (halted) await new Promise(() => {}); // the last text stays
  }
}

class Sitting {
  constructor(service, parameters) {
    const id = parameters[SCRIPT.online.id_parameter] ?? "";
    this.parameters = parameters;
    this.recruitment = {
      id: id.includes("{{") ? "" : id, // a blank that Prolific has not filled in
      study_id: parameters.STUDY_ID ?? "",
      session_id: parameters.SESSION_ID ?? "",
    };
    this.isPilot = "pilot" in parameters;
    this.service = this.isPilot ? noService : service;
    // One host may have several studies of the same stimuli, and one browser several people.
    const key = ["eigenlips", SCRIPT.stimuli, service.name(), this.recruitment.study_id, id].join();
    this.record = new SittingRecord(this.isPilot ? null : key, this.service);
    this.player = new Player();
    this.jsPsych = initJsPsych({
      display_element: "jspsych",
      on_interaction_data_update: ({ event }) => this.isUnderWay && this.record.log(event),
    });
    // Only other tabs hear of a change, so it is the earlier tab that stops.
    window.addEventListener("storage", (event) => {
      if (event.key === this.record.key && event.newValue) halt(SCRIPT.online.text.other_tab);
    });
    window.addEventListener("pagehide", () => this.record.sendOnLeaving());
    if (this.record.state) this.record.takeUp();
  }

  get isUnderWay() {
    return this.record.state !== null && !this.record.isFinished && !this.failedHeadphones;
  }

  get failedHeadphones() {
    const checks = this.record.logged("headphones");
    const failed = checks.filter(({ passed }) => !passed).length >= HEADPHONE_ATTEMPTS;
    return failed && SCRIPT.online.headphones.required;
  }

  run() {
    const part = (method) => ({ type: PartPlugin, part: { run: method.bind(this) } });
    const when = (condition, ...timeline) => ({ timeline, conditional_function: condition });
    const underWay = () => this.isUnderWay;
    return this.jsPsych.run([
      when(() => !this.record.state, part(this.checkComputer), part(this.enrol)),
      when(underWay, part(this.calibrate)),
      when(() => underWay() && SCRIPT.tone_places, part(this.checkHeadphones)),
      when(underWay, part(this.preload), { timeline: [part(this.trial)], loop_function: underWay }),
      part(this.end),
    ]);
  }

  checkComputer() {
    const isPhone = matchMedia("(pointer: coarse) and (not (any-pointer: fine))").matches;
    if (isPhone || !this.player.isAble) halt(SCRIPT.online.text.unsuitable);
  }

  /** Ask for consent, and the lab's questions. Until then, nothing is stored or sent. */
  async enrol() {
    const { consent, questions } = SCRIPT.settings;
    for (const information of consent.information) {
      await message(`${information}\n\n${consent.go_on}`);
    }
    const [choice] = (await ask(SCRIPT.pages.consent)).words;
    if (choice !== consent.agree) {
      return this.turnAway(consent.declined, SCRIPT.online.declined_link);
    }
    const answers = {};
    for (const [place, { name }] of questions.entries()) {
      answers[name] = (await ask(SCRIPT.pages.questions[place])).words.join(" ");
    }
    show();
    const orders = SCRIPT.lists[await this.chooseList()];
    const order = orders[Math.floor(Math.random() * orders.length)];
    this.record.begin({ recruitment: this.recruitment, order, answers });
  }

  /** The link may name the list. If not, the lists take turns, or else are drawn by lot. */
  async chooseList() {
    const nLists = SCRIPT.lists.length;
    if (nLists === 1) return 0;
    if (/^\d+$/.test(this.parameters.list ?? "")) return this.parameters.list % nLists;
    const count = await inTime(this.service.count()).catch(() => null);
    return Number.isInteger(count) ? count % nLists : Math.floor(Math.random() * nLists);
  }

  /** It is done at each start, since the screen may be another. */
  async calibrate() {
    const { display } = SCRIPT.settings;
    const earlier = this.record.logged("start").at(-1)?.booth.pixels_per_cm;
    const guess = earlier ?? (96 / 2.54) * devicePixelRatio;
    this.pixelsPerCm = await measureScreen(SCRIPT.online.text.card, guess);
    document.documentElement.requestFullscreen?.().catch(() => {}); // a window will do
    const booth = {
      system: navigator.platform,
      browser: navigator.userAgent,
      versions: { eigenlips: SCRIPT.version, jspsych: this.jsPsych.version() },
      movies: this.player.format,
      screen_pixels: [screen.width, screen.height].map((n) => Math.round(n * devicePixelRatio)),
      pixels_per_cm: this.pixelsPerCm,
    };
    this.record.logStart(booth);
    if (display.width_degrees) {
      await message(fill(SCRIPT.online.text.distance, { cm: display.distance_cm }));
    }
  }

  async checkHeadphones() {
    const texts = SCRIPT.online.headphones;
    const trials = SCRIPT.tone_places.map((place, n) => ({ place, path: `sounds/check${n}.wav` }));
    show();
    await this.player.preload(["sounds/volume.wav", ...trials.map(({ path }) => path)]);
    await this.player.cue("sounds/volume.wav", { loop: true });
    await this.player.start();
    await message(texts.volume);
    this.player.video.pause();

    const checks = () => this.record.logged("headphones");
    while (checks().length < HEADPHONE_ATTEMPTS && !checks().some(({ passed }) => passed)) {
      await message(checks().length ? texts.again : texts.instructions);
      let right = 0;
      for (const { place, path } of this.jsPsych.randomization.shuffle(trials)) {
        show(text(SCRIPT.settings.text.fixation, { size: "large" }));
        await this.player.playSound(path);
        const [choice] = (await ask(SCRIPT.pages.headphones)).words;
        if (Number(choice) === place + 1) right += 1;
      }
      this.record.log("headphones", { right, passed: right === trials.length });
    }
  }

  async preload() {
    const { order, place } = this.record;
    const movies = order.clips.slice(place).map((name) => this.player.movie(name));
    show();
    await this.player.preload(movies, (progress) => {
      show(text(fill(SCRIPT.online.text.loading, progress)));
    });
    await message(SCRIPT.settings.text.instructions);
  }

  async trial() {
    const { order, place } = this.record;
    const announcement = order.announcements[place];
    if (announcement !== undefined || this.record.nBytesWaiting > MOST_WAITING) this.record.send();
    if (announcement !== undefined) await message(announcement);

    const name = order.clips[place];
    const { began, ended, frames, repeated } = await this.present(name);
    const { words, first, last } = await ask(SCRIPT.pages.answers[SCRIPT.clips[name].n_words]);
    this.record.log("response", {
      time: clockTime(began),
      place,
      frames,
      duration: (ended - began) / 1000,
      repeated,
      words,
      first_key_time: (first - ended) / 1000,
      response_time: (last - ended) / 1000,
    });
    if (SCRIPT.pages.confidence) {
      const [rating] = (await ask(SCRIPT.pages.confidence)).words;
      this.record.rateLastResponse(SCRIPT.settings.confidence.indexOf(rating) + 1);
    }
    if (place < order.training_blocks.length) {
      await this.feedback(name, words, order.training_blocks[place] > 0);
    }
  }

  /** Show the blank, the fixation mark and the clip. */
  async present(name, { isReplay = false } = {}) {
    const { pause_seconds: pause, fixation_seconds: fixation } = SCRIPT.settings;
    const width = () => (SCRIPT.clip_cm * this.pixelsPerCm) / devicePixelRatio;
    while (width() > innerWidth || (width() * 3) / 4 > innerHeight) {
      show(text(SCRIPT.online.text.too_small));
      await new Promise((resolve) => listen(window, "resize", resolve));
    }
    show();
    await Promise.all([this.player.cue(this.player.movie(name)), sleep(pause)]);
    show(text(SCRIPT.settings.text.fixation, { size: "large" }));
    await sleep(fixation);
    const repeated = !isReplay && this.record.markShown();
    return { ...(await this.player.playClip(SCRIPT.clips[name], width())), repeated };
  }

  /** Tell the right answer, and in training play the clip again. */
  async feedback(name, given, isTraining) {
    const { text: texts, training, feedback_seconds: seconds } = SCRIPT.settings;
    const { target } = SCRIPT.clips[name];
    const { vocabulary } = SCRIPT;
    const words = vocabulary.open ? spell(given, vocabulary) : given;
    const right = vocabulary.open ? holdsAll(words, target) : String(words) === String(target);
    const blanks = { target: spellOut(target), response: spellOut(words) };
    const verdict = fill(right ? texts.right : texts.wrong, blanks);
    const again = isTraining && { always: true, wrong: !right, never: false }[training.replay];
    await message(again ? `${verdict}\n\n${texts.replay}` : verdict, seconds);
    if (again) await this.present(name, { isReplay: true });
  }

  /** The completion link is followed only once the answers have been sent or saved. */
  async end() {
    const { text: texts, headphones, completion_link: link } = SCRIPT.online;
    if (document.fullscreenElement) document.exitFullscreen();
    show(text(texts.sending));
    if (this.failedHeadphones) {
      await this.record.send();
      return this.turnAway(headphones.failed, headphones.failed_link);
    }
    if (this.isPilot) return halt(SCRIPT.settings.text.end);
    if (!(await this.record.send())) await this.offerFile();
    halt(SCRIPT.settings.text.end, this.filled(link));
    await sleep(SCRIPT.settings.feedback_seconds);
    this.service.finish(this.filled(link));
  }

  /** Return when the answers have been sent after all, or saved as a file. */
  async offerFile() {
    const texts = SCRIPT.online.text;
    const prompt = this.service.send ? texts.not_sent : texts.send_file;
    const labels = this.service.send ? [texts.try_again, texts.save] : [texts.save];
    const [savePlace, donePlace] = [labels.length - 1, labels.length];
    for (;;) {
      const place = await choose(prompt, labels);
      if (place === donePlace) return;
      if (place === savePlace) {
        this.record.saveFile();
        labels[donePlace] = SCRIPT.settings.text.done;
      } else {
        show(text(texts.sending));
        if (await this.record.send()) return;
      }
    }
  }

  async turnAway(farewell, link) {
    halt(farewell);
    await sleep(SCRIPT.settings.feedback_seconds);
    if (link && !this.isPilot) location.assign(this.filled(link));
  }

  filled(link) {
    return link && fill(link, { id: encodeURIComponent(this.recruitment.id) });
  }
}

window.addEventListener("DOMContentLoaded", async () => {
  setColours(SCRIPT.settings);
  try {
    const service = SERVICES[SCRIPT.online.results];
    await new Sitting(service, await service.open()).run();
  } catch (error) {
    halt(`${SCRIPT.online.text.fault}\n\n(${error.message})`);
    console.error(error);
  }
});
