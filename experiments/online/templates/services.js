// Where the results go. Each service can:
//   open()                     get ready, and return the parameters of the subject's link
//   name()                     tell this destination from others
//   count()                    return a number that goes up by one for each subject, or fail
//   send(text, name)           store an upload, or fail; null if there is nowhere to send it
//   sendOnLeaving(text, name)  the same, by a request that outlives the page
//   finish(link)               end a sitting whose results are safe
"use strict";

const PATIENCE = 70; // seconds: both services give up after 60
const COUNT_ATTEMPTS = 5;

const noService = {
  open: async () => Object.fromEntries(new URLSearchParams(location.search)),
  name: () => "file",
  count: async () => {
    throw new Error("Nothing counts the subjects.");
  },
  send: null,
  finish: (link) => link && location.assign(link),
};

const dataPipe = {
  ...noService,
  name: () => SCRIPT.online.datapipe_id,
  count: async () => (await postToDataPipe("condition", {})).condition,
  send: (data, filename) => postToDataPipe("data", { filename, data }),
  sendOnLeaving(data, filename) {
    postToDataPipe("data", { filename, data }, { keepalive: true }).catch(console.warn);
  },
};

async function postToDataPipe(endpoint, fields, { keepalive = false } = {}) {
  const { datapipe_address: address, datapipe_id: experimentID } = SCRIPT.online;
  const response = await fetch(`${address.replace(/\/$/, "")}/api/${endpoint}/`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ experimentID, ...fields }),
    keepalive,
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(`DataPipe: ${answer.error}`);
  return answer;
}

const jatosService = {
  open: () => new Promise((resolve) => jatos.onLoad(() => resolve(jatos.urlQueryParameters))),
  name: () => jatos.studyCode,

  /** Of two subjects who write to the batch session at once, one fails, and tries again. */
  async count() {
    for (let attempt = 1; ; attempt++) {
      const count = jatos.batchSession.get("eigenlips_subjects") ?? 0;
      try {
        await jatos.batchSession.set("eigenlips_subjects", count + 1);
        return count;
      } catch (error) {
        if (attempt === COUNT_ATTEMPTS) throw error;
        await sleep(Math.random());
      }
    }
  },

  send: (text) => jatos.appendResultData(text),
  // appendResultData makes this request too, but in a worker that ends with the page.
  sendOnLeaving: (text) => navigator.sendBeacon("resultData", text),
  finish: (link) => (link ? jatos.endStudyAndRedirect(link) : jatos.endStudy()),
};

const SERVICES = { file: noService, datapipe: dataPipe, jatos: jatosService };

/** Return what a promise gives, or fail if it takes too long. */
function inTime(promise) {
  const tooLate = sleep(PATIENCE).then(() => Promise.reject(new Error("There was no answer.")));
  return Promise.race([promise, tooLate]);
}

function saveFile(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}
