// A sitting's answers. They are kept in the browser from trial to trial, so that a reload loses
// none, and sent on in parts. experiments/online/results.py reads what is sent.
"use strict";

function randomHex(nBytes) {
  const bytes = [...crypto.getRandomValues(new Uint8Array(nBytes))];
  return bytes.map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Return a moment of performance.now() in seconds since 1970. */
function clockTime(moment = performance.now()) {
  return (performance.timeOrigin + moment) / 1000;
}

class SittingRecord {
  /** `key` names the sitting in the browser's storage. With null, nothing is stored. */
  constructor(key, service) {
    this.key = key;
    this.service = service;
    this.sending = Promise.resolve();
    this.nTried = 0;
    this.state = null; // until someone has agreed to take part
    try {
      if (key) this.state = JSON.parse(localStorage.getItem(key));
    } catch (error) {
      console.warn("This browser keeps nothing, so a reload will start again.", error);
    }
  }

  /** `facts` are those that every upload has: recruitment, order and answers. */
  begin(facts) {
    const sitting = { sitting_id: randomHex(16), began: clockTime(), stimuli: SCRIPT.stimuli };
    const header = { ...sitting, settings: SCRIPT.settings, ...facts };
    this.state = { header, log: [], nSent: 0, lastShown: null };
    this.store();
  }

  /** Go on with a stored sitting. The change tells any other tab, and what is unsent is sent. */
  takeUp() {
    this.state.opened = clockTime();
    this.store();
    if (this.logged("start").length) this.send();
  }

  get order() {
    return this.state.header.order;
  }

  /** The place in the order of the trial that is due. */
  get place() {
    return this.logged("response").length;
  }

  get isFinished() {
    return this.place === this.order.clips.length;
  }

  /** The size of what has been logged since the last attempt to send it. */
  get nBytesWaiting() {
    return JSON.stringify(this.state.log.slice(this.nTried)).length;
  }

  logged(what) {
    return this.state?.log.filter((entry) => entry.what === what) ?? [];
  }

  log(what, facts = {}) {
    this.state.log.push({ what, time: clockTime(), ...facts });
    this.store();
  }

  logStart(booth) {
    this.state.header.booth ??= booth;
    this.log("start", { booth });
  }

  /** Note that the trial that is due is being shown, and return whether it has been before. */
  markShown() {
    const repeated = this.state.lastShown === this.place;
    this.state.lastShown = this.place;
    this.store();
    return repeated;
  }

  rateLastResponse(confidence) {
    this.logged("response").at(-1).confidence = confidence;
    this.store();
  }

  store() {
    try {
      if (this.key && !halted) localStorage.setItem(this.key, JSON.stringify(this.state));
    } catch (error) {
      console.warn("The answers could not be kept in this browser.", error);
    }
  }

  /** Send what is not known to have arrived, and return whether it has now. */
  send() {
    const end = this.state.log.length;
    this.nTried = end;
    this.sending = this.sending.then(async () => {
      if (this.state.nSent >= end) return true;
      if (!this.service.send) return false;
      try {
        const text = this.upload(this.state.log.slice(this.state.nSent, end));
        await inTime(this.service.send(text, this.fileName()));
      } catch (error) {
        console.warn("The answers could not be sent, and are kept for the next attempt.", error);
        return false;
      }
      this.state.nSent = end;
      this.store();
      return true;
    });
    return this.sending;
  }

  /** Send any answers as the page goes. No one hears if they arrive, so they stay unsent. */
  sendOnLeaving() {
    const unsent = this.state?.log.slice(this.state.nSent) ?? [];
    if (unsent.some(({ what }) => what === "response")) {
      this.service.sendOnLeaving?.(this.upload(unsent), this.fileName());
    }
  }

  saveFile() {
    saveFile(this.upload(this.state.log), this.fileName());
  }

  /** Each is new: DataPipe refuses a name that it has seen, even in an attempt that failed. */
  fileName() {
    return `web${this.state.header.sitting_id.slice(0, 8)}-${randomHex(4)}.json`;
  }

  /** Return one line of ASCII, which no service's database can spoil. */
  upload(log) {
    // DataPipe can refuse what is not a list of trials, each with a trial_type.
    const kind = { format: "eigenlips-online-results", format_version: 1, trial_type: "eigenlips" };
    const escape = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
    const json = JSON.stringify([{ ...kind, ...this.state.header, log }]);
    return `${json.replace(/[^ -~]/g, escape)}\n`;
  }
}
