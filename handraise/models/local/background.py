"""Texts that belong to no option. A query that is more like one of these than like any example is unfamiliar.

A fixed distance cannot say that: MiniLM finds any two vague questions alike, and any two texts in a language that it
does not know.
"""

from functools import cache

from handraise.models.local.embedder import Vectors, embedder

_VAGUE = (
    "Hi",
    "Thanks",
    "I have a question",
    "Can you help me?",
    "There is an issue",
    "Something is wrong",
    "Please contact me",
    "What do I do?",
    "Tell me more about it",
    "What is going on?",
    "I am not happy with this",
    "Is there an update on that?",
)
_NOISE = ("", "x", "aaaaaa", "sdkfj wlekr jhgf", "zxqv plmk brrt", "123456 7890", "?!... ---", "lorem ipsum dolor")
_FOREIGN = (
    "Ich habe eine Frage, können Sie mir bitte helfen?",
    "Warum geht das nicht mit meinem",
    "Tengo una pregunta, ¿me pueden ayudar por favor?",
    "No sé por qué no está mi",
    "J'ai une question, pouvez-vous m'aider ?",
    "Je ne sais pas où est mon",
    "Ho una domanda, non so come fare",
    "Tenho uma dúvida, não sei o que fazer",
    "Ik heb een vraag, kunt u mij helpen?",
    "Mam pytanie, nie wiem co zrobić",
    "Bir sorum var, yardım eder misiniz?",
    "Saya punya pertanyaan, bisa bantu saya?",
    "Tôi có một câu hỏi",
    "У меня есть вопрос, помогите пожалуйста",
    "Έχω μια ερώτηση",
    "لدي سؤال هل يمكنك مساعدتي",
    "יש לי שאלה",
    "मेरा एक सवाल है",
    "我有一个问题",
    "しつもんがあります、サポートをおねがいします",
    "질문이 있습니다",
)


@cache
def background() -> Vectors:
    return embedder().embed([*_VAGUE, *_NOISE, *_FOREIGN])
