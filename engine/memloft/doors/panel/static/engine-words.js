/** The engine gives its reasons and errors in English. These are the Chinese for those that it often gives. */

import { isChinese } from './surroundings.js';
import { CATEGORIES } from './words.js';

// In a pattern, {} stands for text that is kept, and [] for text that is translated in turn.
/** @type {Record<string, string>} */
const PHRASES = {
  // Why a candidate scored as it did
  '[] (×{})': '$1（×$2）',
  'the text has {}': '正文包含 $1',
  'its name, tags or heading have {}': '名称、标签或标题包含 $1',
  '{} is a synonym of {}': '$1 是 $2 的同义词',
  '{} is a kind of {}': '$1 是 $2 的一种',
  '{} was read as {}': '把 $1 理解为 $2',
  'has the date {}, spelled another way': '含有日期 $1 的另一种写法',
  'the words stand together, as in the query': '词语的顺序与提问一致',
  "its vector is close to the query's": '向量与提问相近',
  'too little in common to be a hit': '共同点太少，不算命中',
  'in the category that the query asks about ([])': '属于提问涉及的分类（$1）',
  'next to a matching turn': '紧邻一轮匹配的对话',
  'from the time that the query names': '来自提问所指的时间',
  'said by {}': '出自 $1',
  'a file named for its level': '文件以保密级别命名',
  'below {}': '位于 $1 之下',
  "the query has this note's name": '提问中含有这篇笔记的名称',
  'little but links to elsewhere': '几乎只有指向别处的链接',
  'saved on purpose': '主动保存',
  'only a question': '只是一个问题',
  'from this project': '来自当前项目',
  'importance from feedback and repeats': '反馈和重复提及带来的重要度',
  'mostly repeats a better hit': '与更好的结果大体重复',
  pinned: '已置顶',

  // Why the gate opened or stayed shut
  'for: [] ([] than usual, {})': '有利：$1（比通常$2，$3）',
  'against: [] ([] than usual, {})': '不利：$1（比通常$2，$3）',
  more: '高',
  less: '低',
  'nothing matches the prompt': '没有内容与提问匹配',
  'the prompt is only a greeting, thanks or assent': '提问只是问候、致谢或应答',
  'recall.enabled is false': '自动召回已关闭',
  'speaks of the user': '谈到用户自己',
  'asks to recall': '要求回忆',
  'asks for a particular': '询问具体细节',
  'is a question': '是一个问题',
  'asks for general knowledge': '询问通用知识',
  'points at the work in hand': '指向手头的工作',
  'orders an edit': '要求做修改',
  'shares rare words': '有共同的少见词',
  'shares one rare word': '最少见的共同词',
  'shares a second word': '第二个共同词',
  'covers a sentence': '覆盖某个句子',
  'covers the prompt': '覆盖整个提问',
  "covers the query's terms": '覆盖提问的词项',
  'lacks words of the prompt': '缺少提问中的词',
  'the store lacks a word': '库中没有某个词',
  'unlikely by chance': '不像是巧合',
  'keeps a phrase': '保留完整短语',
  'is saved': '是主动保存的',
  'is a note': '是笔记',
  'stands out': '明显领先',
  'is the best hit': '是最佳结果',
  'is named by the prompt': '被提问点名',
  'is a long text': '内容较长',
  'orders something new': '要求新做一样东西',
  'is one of many notes': '笔记数量很多',
  'is a request, put to many notes': '是一项任务，而笔记数量很多',
  'is a long prompt': '提问较长',
  'is close in meaning': '语义相近',
  'is the closest in meaning': '语义最接近',
  'stands out in meaning': '语义上明显领先',
  "sounds like the user's own world": '像是用户自己的事',
  'As in a recall, pasted logs and code, and the middle of a long text, were left out.':
    '与真实召回一样，粘贴的日志、代码和长文的中段未参与匹配。',

  // Why a memory is in its category
  'too little evidence for []: {}': '归入“$1”的依据不足',
  'word "{}"': '词语“$1”',
  'tag "{}"': '标签“$1”',
  'chosen by the user': '手动选择',
  'captured from a conversation': '来自对话',
  'no cue found': '没有线索',
  'an instruction': '一条指示',
  'a standing request': '长期要求',
  'a rule for the future': '今后的规则',
  'this, not that': '有所取舍',
  'a name from code': '代码中的名称',
  'a technical term': '技术术语',
  'a measurement': '度量值',
  'an impersonal statement': '客观陈述',
  'a network address': '网络地址',
  'a path on a machine': '文件路径',
  'a version': '版本号',
  'a host name': '主机名',
  'about the speaker': '关于本人',
  'a sum of money': '金额',
  'a date': '日期',
  'a time limit': '期限',
  'an intention': '打算',
  'a name': '人名',
  'opens with a surname': '以姓氏开头',
  'someone introduced': '介绍某人',
  'a question and its answer': '一问一答',
  'a question': '提问',

  // Why a file was skipped
  'binary, not text': '二进制文件，不是文本',
  'damaged or in an unknown encoding; save it as UTF-8': '已损坏或编码未知，请另存为 UTF-8',
  'unreadable: []': '无法读取：$1',
  'unreadable folder: []': '无法读取文件夹：$1',
  'not a regular file': '不是普通文件',
  'over the limit of {} MB; split it into smaller notes': '超过 $1 MB 的上限，请拆分成较小的笔记',
  'its name is not valid Unicode; rename it': '文件名不是有效的 Unicode，请重命名',
  'a link to a folder elsewhere; add that folder to search it':
    '指向别处文件夹的链接；如需搜索，请添加那个文件夹',
  'a broken link': '链接已失效',
  'Permission denied': '没有权限',

  // Problems and errors
  '{} is offline. Its notes stay searchable; {}': '$1 当前不可访问，其中的笔记仍可搜索。',
  '{} captures failed and are waiting to be retried.{}': '$1 条记录写入失败，正在等待重试。$2',
  'Background work on {} failed and will be retried: []': '后台任务（$1）失败，稍后会重试：$2',
  'The text is empty. Give the words to remember.': '内容为空，请输入要记住的内容。',
  'The [] has {} characters; the limit is {}. Shorten it.': '$1有 $2 个字符，超过了 $3 的上限，请缩短。',
  text: '内容',
  tag: '标签',
  query: '查询',
  'There are {} tags; the limit is {}.': '共有 $1 个标签，超过了 $2 个的上限。',
  'No memory has the id {}. Search for it to see its id.': '记忆 $1 不存在，可能已被删除。',
  '{} has been replaced by {}. Use that id.': '$1 已被 $2 取代，请改为操作那一条。',
  "Give the folder's whole path, such as ~/notes.": '请输入文件夹的完整路径，例如 ~/notes。',
  '{} does not exist.': '$1 不存在。',
  '{} is a file; give the folder that holds it.': '$1 是文件，请输入它所在的文件夹。',
  'The file is empty.': '文件是空的。',
  'The file is Markdown, which is for reading. {}':
    '这是供阅读的 Markdown 文件，请导入 JSON Lines 格式的导出文件。',
  'The file is over the limit of {}. Import it in parts.': '文件超过了 $1 的上限，请分批导入。',
  'The file is damaged, or its encoding {}': '文件已损坏，或编码不是 UTF-8、UTF-16。请另存为 UTF-8。',
  'The file, line {} is not JSON: {}': '文件第 $1 行不是 JSON：$2',
  'The file, line {} is not a memory: {}': '文件第 $1 行不是一条记忆：$2',
  'Cannot write to {}: [].': '无法写入 $1：$2。',
  'it is read-only. {}': '它是只读的。请让文件夹及其中的文件可写，再运行 memloft doctor',
  'the disk is full{}': '磁盘已满或出现故障。请腾出空间，再运行 memloft doctor',
  'the file is damaged. {}': '文件已损坏。请运行 memloft doctor；memloft restore 可恢复最近的备份',
  'the backup is damaged, or is under another key': '备份已损坏，或使用了另一把密钥',
  'another process has kept it locked for {} s. {}': '另一个进程已占用它 $1 秒，请结束那个进程',
  'Cannot read {}: [].': '无法读取 $1：$2。',
  "This model needs memloft's {} extra. Install it with: {}": '此模型需要 memloft 的 $1 扩展。安装命令：$2',
  'The model {} is not installed. Run: {}': '模型 $1 尚未安装。请运行：$2',
  'Cannot install the model {}: {}': '无法安装模型 $1：$2',
  'The engine no longer knows this task, {}':
    '引擎已没有这项任务的记录，可能是刚刚重启过。请先确认结果，再决定是否重试。',
};

// Longer text is no stock phrase, and several gaps in one pattern would be slow on it.
const LONGEST = 600;
const GAP = /\{\}|\[\]/g;
const RULES = Object.entries(PHRASES).map(([english, chinese]) => {
  const literals = english.split(GAP).map((literal) => literal.replace(/[.*+?^${}()|[\]\\]/g, '\\$&'));
  return { pattern: new RegExp(`^${literals.join('(.*?)')}$`, 's'), gaps: english.match(GAP) ?? [], chinese };
});

/** What has no translation stays as it is. @param {string} text @returns {string} */
export function translated(text) {
  if (!isChinese || text.length > LONGEST) return text;
  if (Object.hasOwn(CATEGORIES, text)) return CATEGORIES[text] ?? text;
  for (const { pattern, gaps, chinese } of RULES) {
    const parts = pattern.exec(text);
    if (!parts) continue;
    return chinese.replace(/\$(\d)/g, (_, place) => {
      const part = parts[place] ?? '';
      return gaps[place - 1] === '[]' ? translated(part) : part;
    });
  }
  return text;
}
