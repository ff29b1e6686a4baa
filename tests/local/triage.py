"""A small support desk. A model wrote these questions and their labels."""

EXAMPLES = {
    "billing": [
        "I was charged twice this month",
        "Where can I download my invoice?",
        "How do I change the card that I pay with?",
        "Why did my subscription price go up?",
        "My payment was declined",
    ],
    "shipping": [
        "Where is my parcel?",
        "How long does delivery take?",
        "Can I change the delivery address of my order?",
        "Do you ship to Canada?",
        "The tracking number does not work",
    ],
    "technical support": [
        "The app crashes when I open it",
        "The website shows an error message",
        "Sync stopped working after the update",
        "Pages load very slowly",
        "I can't install the software on Windows",
    ],
    "account": [
        "How do I change my username?",
        "I can't log in to my account",
        "Please delete my account",
        "How do I update my email address?",
        "How do I turn on two-factor authentication?",
    ],
    "returns": [
        "How do I return an item?",
        "These shoes are too small, can I exchange them?",
        "I need a return label",
        "The mug arrived broken and I want to send it back",
        "How many days do I have to return something?",
    ],
}

CLEAR = {
    "billing": [
        "There are two charges on my credit card for one month",
        "Please send me last month's invoice",
        "I want to update my billing details",
        "Why is my bill higher than usual?",
        "Can I pay with a different credit card?",
        "I have a question about my bill",
    ],
    "shipping": [
        "My package hasn't arrived yet",
        "When will my order be shipped?",
        "Do you offer express shipping?",
        "Can you deliver to Australia?",
        "How can I track my delivery?",
        "How much does shipping cost?",
    ],
    "technical support": [
        "Your app keeps crashing on my phone",
        "I get error 500 on the site",
        "My files no longer sync",
        "The installer fails on my laptop",
        "I need tech support, the screen freezes",
        "The site is really slow today",
    ],
    "account": [
        "I'm locked out of my account",
        "I want to close my account",
        "Can I pick a new username?",
        "Change the email on my profile",
        "How do I create an account?",
        "I am unable to sign in",
    ],
    "returns": [
        "I'd like to return this jacket",
        "What is your return policy?",
        "Can I exchange this shirt for a larger size?",
        "Where do I print the label for my return?",
        "The lamp came damaged, can I send it back?",
        "Can I return a gift?",
    ],
}

VAGUE = [
    "I have a problem",
    "Help",
    "Can someone get back to me?",
    "It's about the thing from last week",
    "Hello there",
    "This is not what I expected",
    "What should I do now?",
    "Any news?",
    "I need some information",
    "Why?",
]

OFF_TOPIC = [
    "What is the capital of Peru?",
    "Write me a poem about autumn",
    "How long should I boil an egg?",
    "Who won the world cup in 2018?",
    "My cat keeps sneezing",
    "Do you think it will rain tomorrow?",
    "Explain photosynthesis",
    "How do I get to the airport?",
]

GIBBERISH = ["asdfghjkl", "qwe rty uio zxc", "xkcd9 zzzz blorp", "!!!???", "8472 1193 0054", "🙂🙂🙂", "ffff", "", " "]

FOREIGN = [
    "Wo bleibt meine Bestellung?",
    "¿Por qué me cobraron dos veces?",
    "Je n'arrive pas à me connecter",
    "Где моя посылка?",
    "我的包裹在哪里",
    "アプリが起動しません",
    "أين طلبي؟",
    "Missä tilaukseni on?",
]

CORRECTIONS = [
    ("Do you have a discount for students?", "billing", "Is there a student discount?"),
    ("The courier left it with my neighbour", "shipping", "The delivery driver gave it to a neighbour"),
    ("Stop sending me your newsletter", "account", "I don't want to get the newsletter any more"),
    ("Bluetooth pairing does nothing", "technical support", "I can't pair it over Bluetooth"),
    ("I ordered the wrong colour", "returns", "I picked the wrong color when I ordered"),
]
